variable {a b a' b' m n d i : Int} {f g : Int → K} {x y z x' y' c : K}

theorem tr (p : x = y) (q : y = z) : x = z := p.trans q

theorem add_c (p : x = x') (q : y = y') : x + y = x' + y' := p ▸ q ▸ rfl

theorem sub_c (p : x = x') (q : y = y') : x - y = x' - y' := p ▸ q ▸ rfl

theorem mul_c (p : x = x') (q : y = y') : x * y = x' * y' := p ▸ q ▸ rfl

theorem neg_c (p : x = x') : -x = -x' := p ▸ rfl

theorem inv_c (p : x = x') : x⁻¹ = x'⁻¹ := p ▸ rfl

theorem pow_c {n : Nat} (p : x = x') : x ^ n = x' ^ n := p ▸ rfl

theorem zpow_c (p : x = x') (e : m = n) : x ^ m = x' ^ n := p ▸ e ▸ rfl

theorem unary_c (F : K → K) (p : x = x') : F x = F x' := p ▸ rfl

theorem binary_c (F : K → K → K) (p : x = x') (q : y = y') : F x y = F x' y' := p ▸ q ▸ rfl

theorem of_gap (p : z = x - y) (q : z = 0) : x = y := by grind

theorem also_zero (h : x = 0) (p : x = y) : y = 0 := p ▸ h

theorem times_zero (p : x = 0) : c * x = 0 := p ▸ Lean.Grind.Semiring.mul_zero c

theorem plus_zero (p : x = 0) (q : y = 0) : x + y = 0 := by rw [p, q, Lean.Grind.Semiring.add_zero]

theorem minus_zero (p : x = x') (q : y = 0) : x = x' - y := by grind

theorem flag (h : x = 0 ∨ x = 1) : x * x = x := by grind

theorem induction (P : Int → Prop) (h : ∀ r, (∀ s, 0 ≤ s → s < r → P s) → P r) (r : Int) : P r := by
  have (n : Nat) : ∀ r : Int, r < n → P r := by
    induction n with
    | zero => exact fun r _ => h r fun s _ _ => by omega
    | succ n ih => exact fun r _ => h r fun s _ _ => ih s (by omega)
  exact this (r.toNat + 1) r (by omega)

theorem lower (e : a = b) (h : m < a) : m < b := e ▸ h

theorem upwards (a : Int) {P : Int → Prop} (b : Int) (empty : ∀ b, b < a → P b)
    (step : ∀ b, a ≤ b → P (b - 1) → P b) : P b := by
  refine induction (fun r => ∀ b, b + 1 - a = r → P b) (fun r ih b e => ?_) _ b rfl
  exact (Int.lt_or_le b a).elim (empty b) fun h => step b h (ih _ (by omega) (by omega) _ rfl)

theorem FOLD_at (p : a = a') (q : b = b') : FOLD a b f = FOLD a' b' f := p ▸ q ▸ rfl

theorem FOLD_c (p : ∀ k, f k = g k) : FOLD a b f = FOLD a b g := funext p ▸ rfl

theorem FOLD_nil (h : b < a) : FOLD a b f = UNIT := by
  rw [FOLD, show (b + 1 - a).toNat = 0 by omega]; rfl

theorem FOLD_succ (h : a ≤ b) : FOLD a b f = FOLD a (b - 1) f OP f b := by
  rw [FOLD, show (b + 1 - a).toNat = (b - 1 + 1 - a).toNat + 1 by omega]
  exact congrArg (FOLD a (b - 1) f OP f ·) (by omega)

theorem FOLD_step {k : Int} (e : m = k) (e' : k - 1 = n) (h : a ≤ k) (p : FOLD a n f = x)
    (q : f k = y) : FOLD a m f = x OP y := by rw [e, FOLD_succ h, e', p, q]

theorem FOLD_join (a' b n : Int) (e : m = b) (e' : a' - 1 = n) (h : a' ≤ b + 1) (h' : a ≤ a')
    (p : FOLD a n f = x) (q : FOLD a' b f = y) : FOLD a m f = x OP y := by
  subst e e' p q
  induction m using upwards a' with
  | empty b l => rw [FOLD_nil l, show b = a' - 1 by omega]; grobner
  | step b l ih => rw [FOLD_succ (Int.le_trans h' l), FOLD_succ l, ih (by omega)]; grobner

theorem FOLD_bottom (h : a ≤ b) : FOLD a b f = f a OP FOLD (a + 1) b f := by
  refine FOLD_join _ b a rfl (by omega) (by omega) (by omega) ?_ rfl
  rw [FOLD_succ (Int.le_refl a), FOLD_nil (by omega)]; grobner

theorem FOLD_ext (p : ∀ k, a ≤ k → k ≤ b → f k = g k) : FOLD a b f = FOLD a b g := by
  induction b using upwards a with
  | empty b h => rw [FOLD_nil h, FOLD_nil h]
  | step b h ih =>
    rw [FOLD_succ h, FOLD_succ h, ih fun k l _ => p k l (by omega), p b h (Int.le_refl b)]

theorem FOLD_unit : FOLD a b (fun _ => (UNIT : K)) = UNIT := by
  induction b using upwards a with
  | empty b h => exact FOLD_nil h
  | step b h ih => rw [FOLD_succ h, ih]; grobner

theorem FOLD_apart (p : FOLD a b f = x) (q : FOLD a b g = y) :
    FOLD a b (fun k => f k OP g k) = x OP y := by
  subst p q
  induction b using upwards a with
  | empty b h => simp only [FOLD_nil h]; grobner
  | step b h ih => simp only [FOLD_succ h, ih]; grobner

theorem FOLD_shift (u : Int → Int) (a' b' : Int) (e : ∀ k, u k - a = k - a' ∧ b - a = b' - a')
    (p : ∀ k, f (u k) = g k) : FOLD a b f = FOLD a' b' g := by
  induction b using upwards a generalizing b' with
  | empty b h => have := e 0; rw [FOLD_nil h, FOLD_nil (by omega)]
  | step b h ih =>
    have := e b'
    rw [FOLD_succ h, ih (b' - 1) fun k => ⟨(e k).1, by omega⟩, FOLD_succ (b := b') (by omega), ← p,
      show u b' = b by omega]

theorem FOLD_reverse (u : Int → Int) (a' b' : Int) (e : ∀ k, u k - a = b' - k ∧ b - a = b' - a')
    (p : ∀ k, f (u k) = g k) : FOLD a b f = FOLD a' b' g := by
  induction b using upwards a generalizing a' with
  | empty b h => have := e 0; rw [FOLD_nil h, FOLD_nil (by omega)]
  | step b h ih =>
    have := e a'
    rw [FOLD_succ h, ih (a' + 1) fun k => ⟨(e k).1, by omega⟩,
      FOLD_bottom (a := a') (by omega), ← p a', show u a' = b by omega]
    grobner

theorem sum_past_top (h : a ≤ b + 1) (e : b + 1 = m) (p : sum a m f = x) (q : f m = y) :
    sum a b f = x - y := by
  subst e p q; rw [sum_succ h, Int.add_sub_cancel]; grobner

theorem sum_past_bottom (h : a ≤ b + 1) (e : a - 1 = m) (p : sum m b f = x) (q : f m = y) :
    sum a b f = x - y := by
  rw [← p, ← q, sum_bottom (a := m) (by omega), show m + 1 = a by omega]; grobner

theorem sum_scaled (p : sum a b f = x) : sum a b (fun k => c * f k) = c * x := by
  subst p
  induction b using upwards a with
  | empty b h => simp only [sum_nil h]; grobner
  | step b h ih => simp only [sum_succ h, ih]; grobner

theorem sum_count (h : a ≤ b + 1) (p : ((b - a + 1 : Int) : K) = x) :
    sum a b (fun _ => (1 : K)) = x := by
  subst p
  induction b using upwards a with
  | empty b l => rw [sum_nil l, show b - a + 1 = 0 by omega, Lean.Grind.Ring.intCast_zero]
  | step b l ih =>
    rw [sum_succ l, ih (by omega), show b - 1 - a + 1 = b - a by omega,
      Lean.Grind.Ring.intCast_add, Lean.Grind.Ring.intCast_one]

theorem prod_zero (h : a ≤ b) : prod a b (fun _ => (0 : K)) = 0 :=
  (prod_succ h).trans (times_zero rfl)

theorem prod_constant (h : a ≤ b + 1) (e : b - a + 1 = n) : prod a b (fun _ => c) = c ^ n := by
  subst e
  induction b using upwards a with
  | empty b l => rw [prod_nil l, show b - a + 1 = 0 by omega, Field.zpow_zero]
  | step b l ih =>
    rw [prod_succ l, ih (by omega), show b - 1 - a + 1 = (b - a).toNat by omega, ← Field.zpow_succ]
    exact zpow_c rfl (by omega)

theorem zpow_prod (h : 0 ≤ n) : x ^ n = prod 1 n (fun _ => x) :=
  (prod_constant (by omega) (by omega)).symm

theorem prod_natural (b : Int) (n : Nat) (e : b = n) : prod 1 b (fun _ => x) = x ^ n := by
  rw [← zpow_prod (by omega), e, Field.zpow_natCast]

theorem quotient (p : x = x') (q : y⁻¹ = y') : x / y = x' * y' := by
  rw [Field.div_eq_mul_inv, p, q]

theorem inv_apart (p : x⁻¹ = x') (q : y⁻¹ = y') : (x * y)⁻¹ = x' * y' := by rw [Field.inv_mul, p, q]

theorem prod_inv (p : prod a b f = x) : prod a b (fun k => (f k)⁻¹) = x⁻¹ := by
  subst p
  induction b using upwards a with
  | empty b h => simp only [prod_nil h, Field.inv_one]
  | step b h ih => simp only [prod_succ h, ih, Field.inv_mul]

theorem prod_nonzero (p : ∀ k, f k ≠ 0) : prod a b f ≠ 0 := by
  induction b using upwards a with
  | empty b h => rw [prod_nil h]; exact Field.zero_ne_one.symm
  | step b h ih => rw [prod_succ h]; exact fun e => (Field.of_mul_eq_zero e).elim ih (p b)

theorem factor_nonzero (h : x ≠ 0) (p : x = c * y) : y ≠ 0 := fun e => h (p.trans (times_zero e))

theorem cast_nonzero (n : Int) (h : n ≠ 0) : (n : K) ≠ 0 :=
  fun e => h (by simpa using (IsCharP.intCast_eq_zero_iff 0 n).1 e)

theorem zpow_nonzero (h : x ≠ 0) : x ^ n ≠ 0 := fun e => Field.zero_ne_one (α := K) <| by
  rw [← Field.zpow_zero x, ← Int.add_left_neg n, Field.zpow_add h, times_zero e]

theorem zpow_opposite (e : -m = n) : x ^ m = (x ^ n)⁻¹ := by
  rw [← Field.zpow_neg, ← e, Int.neg_neg]

theorem zpow_inv (e : -m = n) : x⁻¹ ^ m = x ^ n := by
  have (n : Int) (h : 0 ≤ n) : x⁻¹ ^ n = (x ^ n)⁻¹ := by rw [zpow_prod h, zpow_prod h, prod_inv rfl]
  rcases Int.le_total 0 m with h | h
  · rw [this m h, ← Field.zpow_neg, e]
  · rw [zpow_opposite e, this n (by omega), Field.inv_inv]

theorem zpow_of_inv (e : -m = n) (p : x⁻¹ = y) : x ^ m = y ^ n := p ▸ (zpow_inv (by omega)).symm

theorem zpow_apart (p : x ^ n = x') (q : y ^ n = y') : (x * y) ^ n = x' * y' := by
  have (n : Int) (h : 0 ≤ n) : (x * y) ^ n = x ^ n * y ^ n := by
    simp only [zpow_prod h]; exact prod_apart rfl rfl
  subst p q
  rcases Int.le_total 0 n with h | h
  · exact this n h
  · simp only [zpow_opposite (m := n) rfl, this (-n) (by omega), Field.inv_mul]

theorem zpow_of_one : (1 : K) ^ n = 1 := by
  rcases Int.le_total 0 n with h | h
  · rw [zpow_prod h, prod_unit]
  · rw [zpow_opposite rfl, zpow_prod (by omega), prod_unit, Field.inv_one]

theorem zpow_plus (a b : Int) (h : x ≠ 0) (e : n = a + b) (p : x ^ a = y) (q : x ^ b = z) :
    x ^ n = y * z := by rw [e, Field.zpow_add h, p, q]

theorem dot_comm : sum 1 d (fun j => f j * g j) = sum 1 d (fun j => g j * f j) :=
  sum_c fun _ => Lean.Grind.CommSemiring.mul_comm _ _

theorem dot_zero (d : Int) (f : Int → K) (p : ∀ j, g j = 0) : sum 1 d (fun j => f j * g j) = 0 :=
  (sum_c fun j => times_zero (p j)).trans sum_unit

def Linear (F : (Int → K) → K) := ∀ c x y, F (fun j => c * x j + y j) = c * F x + F y
variable {F G : (Int → K) → K}

theorem linear_entry (i : Int) : Linear (fun v : Int → K => v i) := fun _ _ _ => rfl

theorem linear_zero : Linear (fun _ : Int → K => 0) := by intro c x y; grobner

theorem linear_add (p : Linear F) (q : Linear G) : Linear (fun v => F v + G v) := by
  intro c x y; simp only [p c, q c]; grobner

theorem linear_neg (p : Linear F) : Linear (fun v => -F v) := by
  intro c x y; simp only [p c]; grobner

theorem linear_left (p : Linear F) : Linear (fun v => F v * c) := by
  intro c x y; simp only [p c]; grobner

theorem linear_right (p : Linear F) : Linear (fun v => c * F v) := by
  intro c x y; simp only [p c]; grobner

theorem linear_dot {H : (Int → K) → Int → K} (p : ∀ j, Linear (fun v => H v j)) :
    Linear (fun v => sum 1 d (H v)) :=
  fun c x y => (sum_c fun j => p j c x y).trans (sum_apart (sum_scaled rfl) rfl)

macro "linearity" : tactic => `(tactic| intro _ _ <;> repeat' with_reducible first
  | exact linear_entry _ | exact linear_zero | apply linear_add | apply linear_neg
  | apply linear_left | apply linear_right | (apply linear_dot; intro _))

theorem map_add (p : Linear F) : F (fun j => f j + g j) = F f + F g := by
  simpa only [Lean.Grind.Semiring.one_mul] using p 1 f g

theorem map_zero (p : Linear F) : F (fun _ => 0) = 0 := by
  have := map_add p (f := fun _ => 0) (g := fun _ => 0)
  rw [Lean.Grind.Semiring.add_zero] at this; grobner

theorem map_scaled (p : Linear F) : F (fun j => c * f j) = c * F f := by
  simpa only [map_zero p, Lean.Grind.Semiring.add_zero] using p c f (fun _ => 0)

theorem map_sum (p : Linear F) {v : Int → Int → K} :
    F (fun j => sum a b (fun k => v k j)) = sum a b (fun k => F (v k)) := by
  induction b using upwards a with
  | empty b h => simp only [sum_nil h, map_zero p]
  | step b h ih => simp only [sum_succ h]; rw [map_add p, ih]

theorem sum_dot {u w : Int → K} {v : Int → Int → K} :
    sum a b (fun k => w k * sum 1 d (fun j => u j * v k j))
      = sum 1 d (fun j => u j * sum a b (fun k => w k * v k j)) :=
  have l : Linear (fun v : Int → K => sum 1 d (fun j => u j * v j)) :=
    linear_dot fun j => linear_right (linear_entry j)
  ((map_sum l (v := fun k j => w k * v k j)).trans (sum_c fun _ => map_scaled l)).symm

def flow (a b : Int) (M : Int → (Int → K) → Int → K) (s : Int → K) : Int → K :=
  (b + 1 - a).toNat.rec s fun n v => M (a + n) v
variable {M N : Int → (Int → K) → Int → K} {s : Int → K}

theorem flow_at (p : a = a') (q : b = b') : flow a b M s i = flow a' b' M s i := p ▸ q ▸ rfl

theorem flow_c (p : ∀ k v j, M k v j = N k v j) (q : ∀ j, s j = g j) :
    flow a b M s i = flow a b N g i := by
  rw [funext q, funext fun k => funext fun v => funext (p k v)]

theorem flow_start_c (q : ∀ j, s j = g j) : flow a b M s i = flow a b M g i := funext q ▸ rfl

theorem flow_rename (p : ∀ k v w, (∀ j, v j = w j) → ∀ j, M k v j = N k w j) :
    flow a b M s i = flow a b N s i := flow_c (fun k v => p k v v fun _ => rfl) fun _ => rfl

theorem flow_nil (h : b < a) : flow a b M s i = s i := by
  rw [flow, show (b + 1 - a).toNat = 0 by omega]; rfl

theorem flow_succ (h : a ≤ b) : flow a b M s = M b (flow a (b - 1) M s) := by
  rw [flow, show (b + 1 - a).toNat = (b - 1 + 1 - a).toNat + 1 by omega]
  exact congrArg (M · (flow a (b - 1) M s)) (by omega)

theorem flow_shift (u : Int → Int) (a' b' : Int) (e : ∀ k, u k - a = k - a' ∧ b - a = b' - a')
    (p : ∀ k v j, M (u k) v j = N k v j) : flow a b M s i = flow a' b' N s i := by
  induction b using upwards a generalizing b' i with
  | empty b h => have := e 0; rw [flow_nil h, flow_nil (by omega)]
  | step b h ih =>
    have := e b'
    rw [flow_succ h, funext fun j => @ih j (b' - 1) fun k => ⟨(e k).1, by omega⟩,
      flow_succ (b := b') (by omega), ← p, show u b' = b by omega]

theorem flow_linear (l : ∀ k j, Linear (fun v => M k v j)) (i : Int) :
    Linear (fun s => flow a b M s i) := by
  induction b using upwards a generalizing i with
  | empty b h => intro c x y; simp only [flow_nil h]
  | step b h ih =>
    intro c x y; simp only [flow_succ h]
    exact (congrArg (M b · i) (funext fun j => ih j c x y)).trans (l b i c _ _)

theorem flow_unit (l : ∀ k j, Linear (fun v => M k v j)) : flow a b M (fun _ => 0) i = 0 :=
  map_zero (flow_linear l i)

theorem flow_apart (l : ∀ k j, Linear (fun v => M k v j)) (p : flow a b M f i = x)
    (q : flow a b M g i = y) : flow a b M (fun j => f j + g j) i = x + y :=
  (map_add (flow_linear l i)).trans (add_c p q)

theorem flow_scaled (l : ∀ k j, Linear (fun v => M k v j)) (p : flow a b M f i = x) :
    flow a b M (fun j => c * f j) i = c * x := (map_scaled (flow_linear l i)).trans (mul_c rfl p)

theorem flow_scaling (p : ∀ k v j, M k v j = f k * v j) (q : prod a b f = x) :
    flow a b M s i = x * s i := by
  subst q
  induction b using upwards a with
  | empty b h => rw [flow_nil h, prod_nil h]; grobner
  | step b h ih => rw [flow_succ h, p, ih, prod_succ h]; grobner

def nth (X : Int → Int → K) (m j : Int) : K := X m j
variable {X B : Int → Int → K}

theorem flow_run (j : Int) : flow a b M s j = nth (fun m => flow a m M s) b j := rfl

theorem line_run (X : Int → Int → K) (b j : Int) (p : X b j = x) : x = nth X b j := p.symm

theorem flow_start (h : m < a) : nth (fun m => flow a m M s) m i = s i := flow_nil h

theorem line_start (e : m = 0) : nth X m i = X 0 i := e ▸ rfl

theorem flow_step {k : Int} (e : m = k) (e' : k - 1 = n) (h : a ≤ k)
    (p : ∀ j, nth (fun m => flow a m M s) n j = g j) (q : ∀ v, (∀ j, v j = g j) → M k v i = y) :
    nth (fun m => flow a m M s) m i = y := by
  subst e e'; exact (congrFun (flow_succ h) i).trans (q _ p)

theorem line_step {k : Int} (e : m = k) (_ : k - 1 = n) (p : ∀ j, nth X n j = g j)
    (b : ∀ j, X n j = f j) (q : (∀ j, f j = g j) → X k i = y) : nth X m i = y :=
  e ▸ q fun j => (b j).symm.trans (p j)

theorem homogeneous (a b n : Int) (e : m = b) (e' : a - 1 = n) (h : a ≤ b + 1)
    (s : ∀ j, nth X n j = g j)
    (p : ∀ k, a ≤ k → k ≤ b → ∀ v, (∀ j, nth X (k - 1) j = v j) → ∀ j, nth X k j = M k v j) :
    nth X m i = flow a b M g i := by
  subst e e'
  induction m using upwards a generalizing i with
  | empty b l => rw [flow_nil l, show b = a - 1 by omega, s]
  | step b l ih =>
    rw [p b l (by omega) _ fun j => @ih j (by omega) fun k l _ => p k l (by omega), flow_succ l]

theorem affine (a b n : Int) (e : m = b) (e' : a - 1 = n) (h : a ≤ b + 1)
    (s : ∀ j, nth X n j = g j)
    (p : ∀ k, a ≤ k → k ≤ b → ∀ v, (∀ j, nth X (k - 1) j = v j) → ∀ j, nth X k j = M k v j + B k j)
    (l : ∀ k j, Linear (fun v => M k v j)) (q : flow a b M g i = x)
    (r : sum a b (fun k => flow (k + 1) b M (B k) i) = y) : nth X m i = x + y := by
  subst e e' q r
  induction m using upwards a generalizing i with
  | empty b n => rw [flow_nil n, sum_nil n, show b = a - 1 by omega, Lean.Grind.Semiring.add_zero, s]
  | step b n ih =>
    rw [p b n (by omega) _ fun j => @ih j (by omega) fun k n _ => p k n (by omega),
      map_add (l b i), map_sum (l b i), flow_succ n, sum_succ n, flow_nil (a := b + 1) (by omega),
      sum_ext (f := fun k => flow (k + 1) b M (B k) i) fun k _ _ => by rw [flow_succ (by omega)]]
    exact Lean.Grind.Semiring.add_assoc _ _ _

def Before {α : Type} (r : α → α → Prop) (p q : Int × α) : Prop :=
  (p.1 < q.1 ∧ 0 ≤ q.1) ∨ (p.1 ≤ q.1 ∧ r p.2 q.2)

theorem no_rank : WellFounded fun _ _ : Unit => False := ⟨fun u => ⟨u, nofun⟩⟩

theorem ranked {α : Type} {r : α → α → Prop} (w : WellFounded r) : WellFounded (Before r) := by
  refine Subrelation.wf (fun {p q} h => ?_) <| InvImage.wf (fun p : Int × α => ((p.1 + 1).toNat, p.2))
    (Prod.lex Nat.lt_wfRel ⟨r, w⟩).wf
  refine Prod.lex_def.2 (show (p.1 + 1).toNat < (q.1 + 1).toNat ∨ _ = _ ∧ r p.2 q.2 from ?_)
  rcases h with h | ⟨h, l⟩
  · exact .inl (by omega)
  · exact (Nat.lt_or_eq_of_le (show (p.1 + 1).toNat ≤ (q.1 + 1).toNat by omega)).imp id (⟨·, l⟩)

theorem recursion {α β : Type} {r : α → α → Prop} (w : WellFounded r) (junk : β) (F : (α → β) → β) :
    ∃ f : α → β, ∀ u, ∃ g : α → β, (∀ v, r v u → g v = f v) ∧ f u = F g :=
  open Classical in
  ⟨w.fix fun u below => F fun v => if h : r v u then below v h else junk,
    fun u => ⟨_, fun _ h => dif_pos h, w.fix_eq _ u⟩⟩

@[congr]
theorem FOLD_congr (e : a = a') (e' : b = b') (p : ∀ k, a' ≤ k → k ≤ b' → f k = g k) :
    FOLD a b f = FOLD a' b' g := e ▸ e' ▸ FOLD_ext (e ▸ e' ▸ p)

/-- By sum_congr and prod_congr, the ranges and cases around each entry show that its rank is lower. -/
macro "reads_earlier" same:term : tactic => `(tactic| simp +contextual
  (disch := ((try simp only [Before, and_false, or_false]) <;> omega)) only [$same:term])
