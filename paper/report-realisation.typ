// The proof of claim 6.5b, as `proofs/lean/Onps/Nominal` has it. No run produces this text.
= The proof of 6.5b

This section follows the proof in Lean, and uses no outside theorem. Its lemma is a case of the
Noetherian property of FI-modules [8]. Weighted automata with orbit-finite states and no stack are
studied in [9], which also allows guessing. We have read the abstracts of both papers and not their
proofs, and have not established that the statement is new. The remarks on an ONPS and on what the
statement excludes are not in Lean.

*Definitions.* Names form one infinite set. A letter is one of finitely many labels, with or without
a name, and $N(w)$ is the set of names in the word $w$. The function $f$ takes values in a field, is
zero on words that are not well matched, and is _equivariant_: $f(g w) = f(w)$ for each permutation
$g$ of the names. A set on which those act is _orbit-finite_ if it has finitely many orbits, and each
element depends on finitely many names, which are _its_ names. A
_machine_ is a weighted VPA with orbit-finite states $Q$ and stack symbols, and equivariant weights.
It _never guesses_ if its initial states have no names, and the target and pushed symbol of each
transition have only names of its source, letter and popped symbol. Finitely many states and stack
symbols have their names in a given finite set, so a word has finitely many runs. An ONPS with one
type of name is such a machine under each policy, `scoped` included. Write $H(w)$ for the row of a
well-matched $w$ in the context matrix.

*Statement.* $f$ has a machine that never guesses exactly when there is an $ell$ such that, for each
well-matched $w$,
$ H(w) in "span" { H(u) : |u| <= ell, thick N(u) subset.eq N(w) }. $

*If.* Choose one word $w$ in each orbit, and an expansion $H(w) = sum_u k(w, u) H(u)$ as above. Put
$k(g w, g u) = k(w, u)$. This is well defined, since a permutation that fixes $w$ fixes each of its
names and hence each $u$; so no averaging is needed, and the characteristic does not matter. The
states are the well-matched words of length at most $ell$, which form finitely many orbits. The
machine starts in $epsilon$, and $p$ has the final weight $f(p)$. An internal letter $a$ leads from
$p$ to $u$ with weight $k(p a, u)$. A call $c$ pushes $(p, c)$ and leads to $epsilon$. A return $r$
that pops $(p, c)$ leads from $q$ to $u$ with weight $k(p c q r, u)$. No step guesses. As in 5.c, the
stack and the state spell a word $p_1 c_1 dots p_d c_d q$, and by induction on a suffix $v$ the runs
from there on $v$ weigh $f(p_1 c_1 dots p_d c_d q v)$ in all: each step replaces a well-matched
factor by a combination with the same row.

*Lemma.* Let $X$ be orbit-finite, and let $M(w)$ be a function on $X$ for each well-matched $w$, with
$M(g w)(g x) = M(w)(x)$. Then there is an $ell$ such that each $M(w)$ is a combination of the $M(u)$
with $|u| <= ell$ and $N(u) subset.eq N(w)$.

_Patterns._ Number the orbits of $X$, and write each element as $g r$, where $r$ represents its orbit
and has its names among $a_1, dots, a_d$. Over a list $S$ of distinct names, the _pattern_ of $g r$ is
the number of $r$ followed by the places of $g a_1, dots, g a_d$ in $S$. A name outside $S$ has the
place after the last. An element may have several patterns, one for each way of writing it. Let
$W(S)$ be the span of the $M(w)$ with $N(w) subset.eq S$. Elements with a common pattern differ by a
permutation that fixes $S$, so each $phi in W(S)$ is a function of the pattern. If $phi != 0$, it is
_led_ by the lexicographically greatest pattern at which it is not zero.

_Division._ A pattern $p$ over $S$ _divides_ $q$ over $T$ if they have one orbit, and an increasing
map $sigma$ of the places takes $p$ to $q$, and the place outside $S$ to that outside $T$. Take a
permutation $g$ that sends the names of $S$ into $T$ as $sigma$ does. If $p$ leads $phi$, then $q$
leads $g phi in W(T)$. For the place of any name $g a$ in $T$ is at most $sigma$ of that of $a$ in
$S$, so $g phi$ is zero above $q$; and at $q$ it has the value of $phi$ at $p$.

Mark on a line the $d$ places of a pattern and the two ends of its list. Then $p$ divides $q$ if they
have one orbit, their marks are in the same order, and no gap between two marks is narrower in $q$.
Those are finitely many inequalities between natural numbers. Any sequence of natural numbers has a
subsequence that never falls, and so have finitely many at once (Dickson's lemma). So in any
sequence of patterns, one divides infinitely many others.

_The bound._ Let $W_ell (S)$ be the part of $W(S)$ that words of length at most $ell$ span. Suppose
that for each $ell$, some $p_ell$ leads a $phi_ell in W(S_ell)$ and nothing in $W_ell (S_ell)$. Some
$p_m$ divides infinitely many $p_n$, and $phi_m$ lies in some $W_k (S_m)$. For such an $n >= k$,
$p_n$ leads $g phi_m in W_n (S_n)$, a contradiction. So for some $ell$, whatever leads a function in
$W(S)$ leads one in $W_ell (S)$. Subtracting a multiple of that lowers the leading pattern, and there
are finitely many patterns over $S$. Hence $W(S) = W_ell (S)$.

*Only if.* Let $M(w)$ hold the weight of the runs on a well-matched $w$ between each two states. It is
equivariant and $Q times Q$ is orbit-finite, so the lemma applies. For a context $(x, y)$, the weight
$f(x w y)$ is a linear function of $M(w)$: each sum in it is finite, as the machine never guesses. So
the combination that gives $M(w)$ also gives $H(w)$. #h(1fr) $square$

*What it excludes.* Let $f$ be 1 on the words whose names all differ, and 0 on the others. Take $w$
with $n > ell$ different names, and for each subset $T$ of them a context that appends the names of
$T$ once each. There $H(w)$ is the product of $1 - [a in T]$ over the names $a$ of $w$, of degree
$n$, and the row of a word of length at most $ell$ has degree at most $ell$. So no such machine
checks that every name is fresh, whatever it keeps on its stack.
