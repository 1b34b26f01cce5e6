(* The logistic function, finite sums, and one fact about derivatives. *)
From Coq Require Export Reals Lra Psatz List.
From Coquelicot Require Export Coquelicot.
Export ListNotations.
Open Scope R_scope.

Definition expit (x : R) := exp x / (1 + exp x).
Definition odds (p : R) := p / (1 - p).
Definition logit (p : R) := ln (odds p).

Lemma expit_range x : 0 < expit x < 1.
Proof.
  pose proof (exp_pos x). split; [apply Rdiv_lt_0_compat | apply Rlt_div_l]; lra.
Qed.

Lemma odds_positive p : 0 < p < 1 -> 0 < odds p.
Proof. intro. apply Rdiv_lt_0_compat; lra. Qed.

Lemma logit_expit x : logit (expit x) = x.
Proof.
  pose proof (exp_pos x). rewrite <- (ln_exp x) at 2.
  unfold logit, odds, expit. f_equal. field. lra.
Qed.

Lemma logit_derivative p : 0 < p < 1 -> is_derive logit p (/ (p * (1 - p))).
Proof.
  intro H. pose proof (odds_positive p H). unfold logit, odds in *.
  auto_derive; [repeat split; (assumption || lra) | field; lra].
Qed.

Lemma expit_difference x h :
  expit (x + h) - expit x = (exp h - 1) * (expit x * (1 - expit (x + h))).
Proof.
  pose proof (exp_pos x). pose proof (exp_pos h). unfold expit. rewrite exp_plus. field. nra.
Qed.

(* The tangent to expit, taken in the variable exp h - 1, errs by at most that variable's square. *)
Lemma expit_tangent x h :
  Rabs (expit (x + h) - expit x - (exp h - 1) * (expit x * (1 - expit x))) <= (exp h - 1) ^ 2.
Proof.
  pose proof (expit_difference x h) as step.
  pose proof (expit_range x). pose proof (expit_range (x + h)).
  set (q := expit x) in *. set (r := expit (x + h)) in *. set (t := exp h - 1) in *.
  replace (r - q - t * (q * (1 - q))) with (- t * q * (r - q)) by lra. rewrite step.
  assert (0 <= q * q <= 1) by nra. assert (0 <= q * q * (1 - r) <= 1) by nra.
  pose proof (pow2_ge_0 t). apply Rabs_le. nra.
Qed.

(* f has the derivative of u at x, if |f - u| is at most some s that vanishes there with its derivative. *)
Lemma derivative_by_squeezing (f u s : R -> R) x d :
  (forall y, Rabs (f y - u y) <= s y) -> s x = 0 -> is_derive s x 0 -> is_derive u x d -> is_derive f x d.
Proof.
  intros bound vanishes flat du.
  assert (touches : f x - u x = 0) by (generalize (bound x); rewrite Rabs_le_between; lra).
  assert (gap : is_derive (fun y => f y - u y) x 0).
  { apply is_derive_Reals. apply is_derive_Reals in flat. intros e He.
    destruct (flat e He) as [delta small]. exists delta. intros h nonzero near.
    eapply Rle_lt_trans; [| exact (small h nonzero near)].
    rewrite touches, vanishes, !Rminus_0_r. unfold Rdiv. rewrite !Rabs_mult.
    apply Rmult_le_compat_r; [apply Rabs_pos |]. eapply Rle_trans; [apply bound | apply Rle_abs]. }
  apply (is_derive_ext (fun y => f y - u y + u y)); [intro; lra |].
  rewrite <- (Rplus_0_l d). exact (is_derive_plus _ _ _ _ _ gap du).
Qed.

(* The sum of f over a list of levels. *)
Fixpoint sum {A} (levels : list A) (f : A -> R) : R :=
  match levels with [] => 0 | a :: rest => f a + sum rest f end.

Section Sums.
Context {A : Type}.
Implicit Types (l : list A) (f g : A -> R).

Lemma sum_equal l f g : (forall a, In a l -> f a = g a) -> sum l f = sum l g.
Proof. induction l; simpl; intro H; [| rewrite H, IHl]; auto. Qed.

Lemma sum_plus l f g : sum l (fun a => f a + g a) = sum l f + sum l g.
Proof. induction l; simpl; lra. Qed.

Lemma sum_scale l c f : sum l (fun a => c * f a) = c * sum l f.
Proof. induction l; simpl; nra. Qed.

Lemma sum_nonnegative l f : (forall a, In a l -> 0 <= f a) -> 0 <= sum l f.
Proof. induction l; simpl; intro; [lra | apply Rplus_le_le_0_compat; auto]. Qed.

Lemma sum_positive l f a : In a l -> 0 < f a -> (forall a, In a l -> 0 <= f a) -> 0 < sum l f.
Proof.
  induction l; simpl; intros [] ? ?; subst.
  - apply Rplus_lt_le_0_compat; auto using sum_nonnegative.
  - apply Rplus_le_lt_0_compat; auto.
Qed.

Lemma sum_one_has_a_level l f : sum l f = 1 -> exists a, In a l.
Proof. destruct l as [| a]; simpl; [lra | exists a; auto]. Qed.
End Sums.
