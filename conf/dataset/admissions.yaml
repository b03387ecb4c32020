source:
  title: Admissions
  about: Two exam scores of 100 applicants.
  lesson: true
  file: ex2data1.txt
  url: https://raw.githubusercontent.com/loveunk/machine-learning-excercise-notebook-python/b94f6c07388234c086a40de0132550653aa17cc3/2.logistic_regression/ex2data1.txt
  sha256: ed7298995232c17a7f1bc50c9807cb7216337563e4a7c00bfcaa8f5d6bd32f02
  credit: Andrew Ng, Machine Learning (Stanford and Coursera), exercise 2
data:
  names: [exam1, exam2, admitted]
  target: admitted
features:
  learn: false
  degree: 1
  scale: false
