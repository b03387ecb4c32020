source:
  title: Gaussian cloud (synthetic)
  about: 200 generated, correlated points without labels, to show PCA.
  built_in: toy_gaussian
features:
  scale: false
