source:
  title: Gaussian cloud (synthetic)
  about: 200 generated, correlated points without labels, to show PCA.
  lesson: true
  built_in: toy_gaussian
features:
  learn: false
  scale: false
