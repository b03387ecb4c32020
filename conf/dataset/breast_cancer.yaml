source:
  title: Breast cancer
  about: Ten mean measurements of cell nuclei from 569 breast masses.
  lesson: true
  built_in: breast_cancer
  credit: Wolberg, Street and Mangasarian, University of Wisconsin; the copy in scikit-learn
data:
  target: diagnosis
features:
  learn: false
  degree: 2
