source:
  title: Handwritten digits
  about: 1,797 digits of 8 × 8 pixels.
  lesson: true
  built_in: digits
  image: [8, 8]
  credit: Alpaydin and Kaynak; the copy in scikit-learn
data:
  target: digit
features:
  learn: false
  scale: false
