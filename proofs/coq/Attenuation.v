(* A random intercept under the logit link, for any law of b that is the same at every eta.
   `is_derive f x d` says that f is differentiable at x, with derivative d. *)
Require Import Expectation.

Section RandomIntercept.
Variable E : (R -> R) -> R.
Hypothesis law : expectation E.

(* The risk in a cluster, its mean and variance over clusters, and the marginal log odds. *)
Notation q eta b := (expit (eta + b)).
Definition m eta := E (fun b => q eta b).
Definition variance eta := E (fun b => (q eta b - m eta) * (q eta b - m eta)).
Definition g eta := logit (m eta).

(* The outcome's mean variance within a cluster. *)
Definition within eta := E (fun b => q eta b * (1 - q eta b)).

Lemma within_positive eta : 0 < within eta.
Proof. apply law; auto. intro b. pose proof (expit_range (eta + b)). nra. Qed.

Lemma m_range eta : 0 < m eta < 1.
Proof.
  assert (H : 0 < E (fun b => 1 - q eta b)).
  { apply law; auto. intro b. pose proof (expit_range (eta + b)). lra. }
  rewrite (E_minus law), (E_constant E law) in H by auto.
  split; [apply law; auto; intro; apply expit_range | unfold m; lra].
Qed.

Lemma total_variance eta : within eta + variance eta = m eta * (1 - m eta).
Proof.
  unfold within, variance. rewrite <- (E_plus E law) by auto.
  rewrite (E_equal law _ (fun b => (1 - 2 * m eta) * q eta b + m eta * m eta)) by (auto 6; intro; ring).
  rewrite (E_plus E law), (E_scale E law), (E_constant E law) by auto. fold (m eta). ring.
Qed.

(* m' = E q (1 - q). Differentiation under E is proved, by averaging the bound on the tangent. *)
Theorem m_derivative eta : is_derive m eta (within eta).
Proof.
  apply derivative_by_squeezing with
    (u := fun y => m eta + (exp (y - eta) - 1) * within eta) (s := fun y => (exp (y - eta) - 1) ^ 2).
  - intro y. unfold m, within.
    rewrite <- (E_scale E law), <- (E_plus E law), <- (E_minus law) by auto 6.
    apply (E_bounded law); [auto 7 |]. intro b.
    replace (y + b) with (eta + b + (y - eta)) by ring.
    eapply Rle_trans; [| apply (expit_tangent (eta + b))]. right. f_equal. ring.
  - rewrite Rminus_eq_0, exp_0. ring.
  - auto_derive; [trivial |]. rewrite Rplus_opp_r, exp_0. ring.
  - auto_derive; [trivial |]. rewrite Rplus_opp_r, exp_0. ring.
Qed.

(* THE VARIANCE IDENTITY: g' = 1 - Var q / (m (1 - m)). *)
Theorem variance_identity eta : is_derive g eta (1 - variance eta / (m eta * (1 - m eta))).
Proof.
  pose proof (m_range eta) as range. pose proof (total_variance eta).
  replace (1 - _) with (within eta * / (m eta * (1 - m eta))).
  - exact (is_derive_comp logit m _ _ _ (logit_derivative _ range) (m_derivative eta)).
  - replace (within eta) with (m eta * (1 - m eta) - variance eta) by lra. field. lra.
Qed.

Lemma g_differentiable eta : is_derive g eta (Derive g eta).
Proof. apply Derive_correct. eexists. apply variance_identity. Qed.

Hypothesis b_varies : nondegenerate E.

Lemma variance_positive eta : 0 < variance eta.
Proof.
  apply (b_varies (g eta - eta)); [auto | apply Rle_0_sqr |].
  intros b elsewhere. apply Rsqr_pos_lt. contradict elsewhere.
  unfold g. replace (m eta) with (q eta b) by lra. rewrite logit_expit. ring.
Qed.

(* ATTENUATION: 0 < g' < 1. *)
Theorem slope_between_0_and_1 eta : 0 < Derive g eta < 1.
Proof.
  rewrite (is_derive_unique _ _ _ (variance_identity eta)).
  pose proof (total_variance eta). pose proof (within_positive eta). pose proof (variance_positive eta).
  enough (0 < variance eta / (m eta * (1 - m eta)) < 1) by lra.
  split; [apply Rdiv_lt_0_compat | apply Rlt_div_l]; lra.
Qed.

(* SIGNS ARE KEPT: a covariate's marginal slope is its coefficient times a factor between 0 and 1. *)
Theorem covariate_slope_shrinks alpha beta x :
  exists factor, 0 < factor < 1 /\ is_derive (fun x => g (alpha + beta * x)) x (beta * factor).
Proof.
  exists (Derive g (alpha + beta * x)). split; [apply slope_between_0_and_1 |].
  apply (is_derive_comp g (fun x => alpha + beta * x)); [apply g_differentiable |].
  auto_derive; [trivial | ring].
Qed.

(* CONTRASTS SHRINK: the marginal contrast has the sign of the conditional one, and is smaller.
   For a negative contrast, exchange the two points. *)
Theorem contrast_shrinks eta0 eta1 : eta0 < eta1 -> 0 < g eta1 - g eta0 < eta1 - eta0.
Proof.
  intro ordered. destruct (MVT_cor2 g (Derive g) _ _ ordered) as (between & -> & _).
  - intros. apply is_derive_Reals, g_differentiable.
  - pose proof (slope_between_0_and_1 between). nra.
Qed.

(* So the marginal odds ratio lies strictly between 1 and the conditional one. *)
Theorem odds_ratio_shrinks eta0 eta1 : eta0 < eta1 -> 1 < odds (m eta1) / odds (m eta0) < exp (eta1 - eta0).
Proof.
  intro ordered. replace (_ / _) with (exp (g eta1 - g eta0)).
  - rewrite <- exp_0. split; apply exp_increasing, contrast_shrinks, ordered.
  - unfold Rminus, g, logit. rewrite exp_plus, exp_Ropp, !exp_ln; auto using odds_positive, m_range.
Qed.
End RandomIntercept.
