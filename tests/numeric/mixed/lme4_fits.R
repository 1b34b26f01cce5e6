# Fits models, writes each with the manual's write_model, and saves what lme4 and R say of it.
suppressMessages(library(lme4))
source("write_model.R")

set.seed(1)
n <- 600
d <- data.frame(
  site = factor(rep(1:12, 50)), id = factor(rep(1:60, each = 10)), x = runif(n, -1, 1),
  arm = sample(c("a", "b", "c"), n, TRUE), ok = runif(n) < 0.5, grade = ordered(sample(3, n, TRUE)),
  time = runif(n, 1, 3))
eta <- with(d, 0.5 * x + (arm == "b") + rnorm(12, 0, 0.7)[site] + rnorm(60)[id] + rnorm(60, 0, 0.8)[id] * x)
d$y <- rbinom(n, 8, plogis(eta))
d$count <- rpois(n, d$time * exp(eta / 2))
d$size <- rgamma(n, 5, 5 / exp(eta / 2))
d$x[5] <- NA

save_fit <- function(name, fit, data, changed) {
  write_model(fit, paste0(name, ".json"))
  write_model(fit, paste0(name, "_bare.json"), rows = FALSE)
  data <- data[rownames(model.frame(fit)), ]
  write.csv(data, paste0(name, ".csv"), row.names = FALSE)
  # The diagonal of Z Lambda Lambda' Z', from lme4's own sparse matrices.
  variance <- function(theta) {
    Lambdat <- getME(fit, "Lambdat")
    Lambdat@x <- theta[getME(fit, "Lind")]
    Matrix::colSums((Lambdat %*% getME(fit, "Zt"))^2) * sigma(fit)^2
  }
  z <- seq(-9, 9, by = 0.05)
  means <- function(theta, beta) {
    eta <- drop(getME(fit, "X") %*% beta) + getME(fit, "offset")
    drop(family(fit)$linkinv(eta + outer(sqrt(variance(theta)), z)) %*% (0.05 * dnorm(z)))
  }
  theta <- getME(fit, "theta")
  at <- c(theta, fixef(fit))
  first <- function(p) means(p[seq_along(theta)], p[-seq_along(theta)])[1]
  gradient <- apply(diag(1e-5, length(at)), 1, function(h) (first(at + h) - first(at - h)) / 2e-5)
  H <- fit@optinfo$derivs$Hessian
  jsonlite::write_json(digits = NA, path = paste0(name, "_truth.json"), list(
    means = means(theta, fixef(fit)),
    conditional = predict(fit, data, re.form = NA, type = "response"),
    changed = predict(fit, modifyList(data, changed), re.form = NA, type = "response"), at = changed,
    beta_se = sqrt(diag(as.matrix(vcov(fit)))),
    joint_se = if (NROW(H) == length(at) && !isSingular(fit)) sqrt(2 * gradient %*% solve(H, gradient))[1]))
}

save_fit("cbpp", glmer(cbind(incidence, size - incidence) ~ period + (1 | herd), cbpp, binomial), cbpp,
         list(period = "3"))
# lme4 reorders these blocks, by their numbers of levels.
save_fit("blocks", glmer(cbind(y, 8 - y) ~ arm * x + (1 | site) + (x | id), d, binomial, na.action = na.exclude),
         d, list(arm = "c", x = 0.5))
save_fit("offset", glmer(count ~ ok + x + I(x^2) + offset(log(time)) + (x || id), d, poisson, nAGQ = 0), d,
         list(ok = TRUE, x = 2))
save_fit("ordered", glmer(y > 4 ~ grade + poly(time, 2) + x + (0 + arm | site), d, binomial("probit"), nAGQ = 0),
         d, list(x = 1))
save_fit("gamma", glmer(size ~ x + (1 | id), d, Gamma("log")), d, list(x = 1))
