source:
  title: Ring (synthetic)
  about: 200 generated points, a disc inside a ring, to show a curved boundary.
  lesson: true
  built_in: toy_ring
data:
  target: inside
features:
  learn: false
  degree: 6
