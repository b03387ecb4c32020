source:
  title: National diets
  about: Daily food supply in 86 countries, without labels.
  lesson: true
  file: diet.csv
  url: https://raw.githubusercontent.com/shestakoff/hse_se_ml/0ac0d21f84ebe8ab0f99ba6353bf4ee7c53bfe95/2018/seminar-pca/data/diet.csv
  sha256: cedb704207cde113bfbc3fc59f60736dd93252298e653d1766d583bd044e298c
  credit: Andrey Shestakov, HSE
data:
  id: Countries
  drop: [Energy (kcal/day), c51]
features:
  learn: false
