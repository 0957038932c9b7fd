"""The factors of continuum regression, each the global maximum of its criterion.

With X = U diag(d) V' and Z = U'Y, a factor with weights Va has the scores Ut, t = d·a. Factor k
maximises ‖Z't‖² (t't)^(γ−1) over ‖a‖ = 1 and t orthogonal to the earlier scores T.

At a maximum (ℓ + δ)·a is a combination of d·Z and d·T, with ℓ = d², δ = γv/(1 − γ) and v = t't.
The earlier factors satisfy the same equation, so by partial fractions t lies in the span of
(I − TT')·diag(ℓ/(ℓ + δ))·ε, where ε is the residual of Z. That leaves a search over the one
number δ, with no decomposition of the deflated problem: `below_one` makes it for γ ≤ 1, where
δ ≥ 0, and `above_one` for γ > 1, where δ < 0.
"""
