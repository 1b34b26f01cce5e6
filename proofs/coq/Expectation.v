(* All that is assumed of the random intercept b. Finite laws show that the assumptions can be met. *)
Require Export Basics.

(* The only functions of b that get averaged: polynomials in the risks expit (eta + b).
   They are bounded and continuous, so every law averages them, even one that has no mean. *)
Inductive polynomial : (R -> R) -> Prop :=
| of_constant c : polynomial (fun _ => c)
| of_risk eta : polynomial (fun b => expit (eta + b))
| of_sum f g : polynomial f -> polynomial g -> polynomial (fun b => f b + g b)
| of_difference f g : polynomial f -> polynomial g -> polynomial (fun b => f b - g b)
| of_product f g : polynomial f -> polynomial g -> polynomial (fun b => f b * g b).
#[export] Hint Constructors polynomial : core.

(* An expectation is linear and positive, and keeps constants. *)
Record expectation (E : (R -> R) -> R) : Prop := {
  E_constant : forall c, E (fun _ => c) = c;
  E_plus : forall f g, polynomial f -> polynomial g -> E (fun b => f b + g b) = E f + E g;
  E_scale : forall c f, polynomial f -> E (fun b => c * f b) = c * E f;
  E_positive : forall f, polynomial f -> (forall b, 0 < f b) -> 0 < E f }.

(* No single point c holds all the probability: what is positive off c has a positive mean. *)
Definition nondegenerate (E : (R -> R) -> R) :=
  forall c f, polynomial f -> 0 <= f c -> (forall b, b <> c -> 0 < f b) -> 0 < E f.

Section Consequences.
Context {E} (law : expectation E).

Lemma E_monotone f g : polynomial f -> polynomial g -> (forall b, f b <= g b) -> E f <= E g.
Proof.
  intros Pf Pg below. apply le_epsilon. intros e He.
  assert (H : 0 < E (fun b => g b + e + -1 * f b)).
  { apply law; auto. intro b. specialize (below b). lra. }
  rewrite !(E_plus E law), (E_scale E law), (E_constant E law) in H by auto. lra.
Qed.

Lemma E_equal f g : polynomial f -> polynomial g -> (forall b, f b = g b) -> E f = E g.
Proof. intros. apply Rle_antisym; apply E_monotone; auto using Req_le, Req_le_sym. Qed.

Lemma E_minus f g : polynomial f -> polynomial g -> E (fun b => f b - g b) = E f - E g.
Proof.
  intros. rewrite (E_equal _ (fun b => f b + -1 * g b)), (E_plus E law), (E_scale E law);
    auto; intros; lra.
Qed.

Lemma E_bounded f c : polynomial f -> (forall b, Rabs (f b) <= c) -> Rabs (E f) <= c.
Proof.
  intros Pf bound. apply Rabs_le.
  split; [rewrite <- (E_constant E law (- c)) | rewrite <- (E_constant E law c)];
    apply E_monotone; auto; intro b; apply (proj1 (Rabs_le_between _ _) (bound b)).
Qed.
End Consequences.

Section FiniteLaws.
(* b takes each of these values, with probability pr b. *)
Variables (values : list R) (pr : R -> R).
Hypothesis pr_positive : forall b, In b values -> 0 < pr b.
Hypothesis pr_total : sum values pr = 1.

Definition finite_mean (f : R -> R) := sum values (fun b => pr b * f b).

Lemma finite_mean_positive f a : In a values -> 0 < f a -> (forall b, 0 <= f b) -> 0 < finite_mean f.
Proof.
  intros. apply (sum_positive _ _ a); auto using Rmult_lt_0_compat, Rmult_le_pos, Rlt_le.
Qed.

Theorem finite_law_is_an_expectation : expectation finite_mean.
Proof.
  split; intros; unfold finite_mean.
  - rewrite (sum_equal _ _ (fun b => c * pr b)), sum_scale, pr_total; intros; lra.
  - rewrite <- sum_plus. apply sum_equal. intros. lra.
  - rewrite <- sum_scale. apply sum_equal. intros. lra.
  - destruct (sum_one_has_a_level _ _ pr_total) as [a]. apply (finite_mean_positive f a); auto using Rlt_le.
Qed.

Theorem two_values_are_nondegenerate b1 b2 :
  In b1 values -> In b2 values -> b1 <> b2 -> nondegenerate finite_mean.
Proof.
  intros in1 in2 differ c f _ at_c off_c.
  assert (forall b, 0 <= f b) by (intro b; destruct (Req_dec b c) as [-> |]; auto using Rlt_le).
  destruct (Req_dec b1 c) as [<- |]; [apply (finite_mean_positive f b2) | apply (finite_mean_positive f b1)];
    auto.
Qed.
End FiniteLaws.

(* b = -1 or 1, with equal chances, meets every assumption. *)
Example two_point_law : let E := finite_mean [-1; 1] (fun _ => 1 / 2) in expectation E /\ nondegenerate E.
Proof.
  split; [apply finite_law_is_an_expectation | apply two_values_are_nondegenerate with (-1) 1];
    simpl; intros; auto; lra.
Qed.
