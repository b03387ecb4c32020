# Rscript glmnet.R FOLDER L1_RATIO TOLERANCE: prints CPU seconds, and writes the path's coefficients.
suppressMessages(library(glmnet))
given <- commandArgs(TRUE)
numbers <- function(name) {
  path <- file.path(given[1], name)
  readBin(path, "double", file.size(path) / 8)
}
y <- numbers("y")
fold <- numbers("fold")
lambdas <- numbers("lambdas")
X <- matrix(numbers("X"), length(y), byrow = TRUE)
if (mean(X == 0) > 0.5) X <- Matrix(X, sparse = TRUE)
binary <- max(y) == 1
glmnet.control(thresh = as.numeric(given[3]), fdev = 0, devmax = 1)

path <- function(rows) {
  glmnet(X[rows, ], y[rows], if (binary) "binomial" else "multinomial",
         alpha = as.numeric(given[2]), lambda = lambdas / sum(rows), standardize = FALSE)
}
work <- function() {
  for (held in 0:4) predict(path(fold != held), X[fold == held, ], type = "response")
  path(fold >= 0)
}
times <- c()
while (length(times) < 5 && sum(times) < 1.5) times <- c(times, sum(system.time(fit <- work())[1:2]))
theta <- if (binary) coef(fit) else do.call(rbind, coef(fit))
writeBin(as.vector(as.matrix(theta)), file.path(given[1], "theta"))
cat(median(times), "\n")
