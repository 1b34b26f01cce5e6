(* An exposure X, a confounder Z and an outcome Y, each with any finite number of levels.
   Equation numbers are those of Karlson, Popham and Holm, "Marginal and Conditional Confounding
   Using Logits". *)
Require Import Basics.

Section Table.
Context {X Z Y : Type} (xs : list X) (zs : list Z) (ys : list Y).

(* Everything is defined from the joint probabilities Pr(X = x, Z = z, Y = y). *)
Variable cell : X -> Z -> Y -> R.
Definition pr_xz x z := sum ys (cell x z).
Definition pr_z z := sum xs (fun x => pr_xz x z).
Definition pr_x x := sum zs (pr_xz x).
Definition propensity x z := pr_xz x z / pr_z z.     (* Pr(x | z) *)
Definition pr_z_given x z := pr_xz x z / pr_x x.     (* Pr(z | x) *)
Definition risk y x z := cell x z y / pr_xz x z.     (* Pr(y | x, z) *)

Hypothesis total : sum zs pr_z = 1.
(* Each exposure occurs at each level of the confounder. *)
Hypothesis overlap : forall x z, In x xs -> In z zs -> 0 < pr_xz x z.

Lemma pr_z_positive x z : In x xs -> In z zs -> 0 < pr_z z.
Proof. intros. apply (sum_positive _ _ x); auto using Rlt_le. Qed.

Lemma pr_z_given_total x : In x xs -> sum zs (pr_z_given x) = 1.
Proof.
  intro. destruct (sum_one_has_a_level _ _ total) as [z].
  assert (0 < pr_x x) by (apply (sum_positive _ _ z); auto using Rlt_le).
  rewrite (sum_equal _ _ (fun z => / pr_x x * pr_xz x z)) by (intros; apply Rmult_comm).
  rewrite sum_scale. apply Rinv_l, Rgt_not_eq. assumption.
Qed.

(* Standardisation averages the risks at exposure x over the whole population's confounder. *)
Definition standardised_risk y x := sum zs (fun z => pr_z z * risk y x z).

(* IPW divides each cell by its propensity, and takes the share of y in exposure group x. *)
Definition weighted x z y := / propensity x z * cell x z y.
Definition ipw_risk y x := sum zs (fun z => weighted x z y) / sum zs (fun z => sum ys (weighted x z)).

(* After weighting, every exposure group has the population's confounder. *)
Theorem ipw_balances x z : In x xs -> In z zs -> sum ys (weighted x z) = pr_z z.
Proof.
  intros Hx Hz. pose proof (overlap x z Hx Hz). pose proof (pr_z_positive x z Hx Hz).
  unfold weighted. rewrite sum_scale. fold (pr_xz x z). unfold propensity. field. lra.
Qed.

(* IPW = STANDARDISATION, for each exposure and each category of the outcome.
   So they agree in every contrast of risks too, such as the marginal adjusted odds ratio. *)
Theorem ipw_is_standardisation y x : In x xs -> ipw_risk y x = standardised_risk y x.
Proof.
  intro Hx. unfold ipw_risk.
  rewrite (sum_equal zs (fun z => sum ys _) pr_z), total, Rdiv_1 by auto using ipw_balances.
  apply sum_equal. intros z Hz. pose proof (overlap x z Hx Hz). pose proof (pr_z_positive x z Hx Hz).
  unfold weighted, propensity, risk. field. lra.
Qed.

(* The conditional log odds ratios of the event Y = y, for exposure x1 against x0: equations 2 and 4. *)
Variables (y : Y) (x0 x1 : X).
Hypotheses (x0_occurs : In x0 xs) (x1_occurs : In x1 xs).
Definition mean_logit x (w : Z -> R) := sum zs (fun z => w z * logit (risk y x z)).
Definition conditional_adjusted := mean_logit x1 pr_z - mean_logit x0 pr_z.
Definition conditional_unadjusted := mean_logit x1 (pr_z_given x1) - mean_logit x0 (pr_z_given x0).
Definition theta z := pr_z_given x1 z - pr_z_given x0 z.

(* No interaction: exposure multiplies the odds by k at every z (10), and at x0 level z multiplies
   the baseline odds by M z (half of 11). *)
Variables (baseline k : R) (M : Z -> R).
Hypotheses (baseline_positive : 0 < baseline) (k_positive : 0 < k).
Hypothesis M_positive : forall z, In z zs -> 0 < M z.
Hypothesis equation_10 : forall z, In z zs -> odds (risk y x1 z) = k * odds (risk y x0 z).
Hypothesis equation_11 : forall z, In z zs -> odds (risk y x0 z) = baseline * M z.

Lemma mean_logit_of x c w : 0 < c -> (forall z, In z zs -> odds (risk y x z) = c * M z) ->
  sum zs w = 1 -> mean_logit x w = ln c + sum zs (fun z => w z * ln (M z)).
Proof.
  intros positive model weights.
  rewrite <- (Rmult_1_r (ln c)), <- weights, <- sum_scale, <- sum_plus.
  apply sum_equal. intros. unfold logit. rewrite model, ln_mult by auto. ring.
Qed.

Lemma mean_logit_contrast w1 w0 : sum zs w1 = 1 -> sum zs w0 = 1 ->
  mean_logit x1 w1 - mean_logit x0 w0
  = ln k + sum zs (fun z => w1 z * ln (M z)) - sum zs (fun z => w0 z * ln (M z)).
Proof.
  intros. rewrite (mean_logit_of x0 baseline), (mean_logit_of x1 (k * baseline)), ln_mult;
    auto using Rmult_lt_0_compat.
  - ring.
  - intros. rewrite equation_10, equation_11 by assumption. ring.
Qed.

(* EQUATION 12: the conditional adjusted odds ratio is k. *)
Theorem equation_12 : conditional_adjusted = ln k.
Proof. unfold conditional_adjusted. rewrite mean_logit_contrast by exact total. ring. Qed.

(* EQUATION 13: leaving Z out adds theta ln M, summed over its levels. *)
Theorem equation_13 : conditional_unadjusted = ln k + sum zs (fun z => theta z * ln (M z)).
Proof.
  unfold conditional_unadjusted. rewrite mean_logit_contrast by auto using pr_z_given_total.
  rewrite (sum_equal zs (fun z => pr_z_given x1 z * _)
    (fun z => theta z * ln (M z) + pr_z_given x0 z * ln (M z))) by (intros; unfold theta; ring).
  rewrite sum_plus. ring.
Qed.
End Table.

(* The paper's Table 1, of 1000 people, meets every hypothesis, with k = 8/3, M = 36 and theta = 1/10. *)
Definition table_1 (x z y : bool) : R :=
  match x, z with
  | false, false => if y then 60 else 240
  | true, false => if y then 100 else 150
  | false, true => if y then 180 else 20
  | true, true => if y then 240 else 10
  end / 1000.

Example equation_13_in_table_1 : let both := [false; true] in
  conditional_unadjusted both both table_1 true false true = ln (8 / 3) + 1 / 10 * ln 36.
Proof.
  intro both.
  rewrite (equation_13 both) with (baseline := 1 / 4) (k := 8 / 3) (M := fun z : bool => if z then 36 else 1);
    repeat intros []; unfold odds, risk, theta, pr_z_given, pr_x, pr_z, pr_xz, table_1; simpl; intros;
    rewrite ?ln_1; auto; (lra || field).
Qed.
