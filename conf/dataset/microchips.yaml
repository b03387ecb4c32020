source:
  title: Microchips
  about: Two test results of 118 microchips.
  lesson: true
  file: ex2data2.txt
  url: https://raw.githubusercontent.com/loveunk/machine-learning-excercise-notebook-python/b94f6c07388234c086a40de0132550653aa17cc3/2.logistic_regression/ex2data2.txt
  sha256: 5d1fb3eca1b6328375375f5da8980f3458f1c727da4c1ca6e9163fc23b6ddcbc
  credit: Andrew Ng, Machine Learning (Stanford and Coursera), exercise 2
data:
  names: [test1, test2, accepted]
  target: accepted
features:
  learn: false
  degree: 6
  scale: false
