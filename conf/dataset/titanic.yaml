source:
  title: Titanic
  about: 891 passengers, and whether they survived.
  lesson: true
  file: titanic.csv
  url: https://raw.githubusercontent.com/shestakoff/hse_se_ml/0ac0d21f84ebe8ab0f99ba6353bf4ee7c53bfe95/2018/seminar-feature-selection/data/titanic.csv
  sha256: 7d118fef8b6ccf7f81111877bc388536f7b1e498a655e3d649d19aaa010e9f6f
  credit: Kaggle's Titanic competition, via Andrey Shestakov, HSE
data:
  target: Survived
  drop: [PassengerId, Name, Ticket]
  categorical: [Pclass]
  presence: [Cabin]
features:
  learn: false
