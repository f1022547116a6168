// The argument for claim 6.5b. It is the one part of the report that no run produces.
= An argument for 6.5b

No program has checked this section, so 6.5 and 6.5b stay open in our count. It uses one outside
theorem, the Noetherian property of FI-modules [8]. Weighted automata with orbit-finite states and
no stack are studied in [9], which also allows guessing. We have read the abstracts of both papers
and not their proofs, and have not established that the statement is new.

*Definitions.* Names form one infinite set. A letter is one of finitely many labels, with or without
a name, and $N(w)$ is the set of names in the word $w$. The function $f$ takes values in a field, is
zero on words that are not well matched, and is _equivariant_: $f(g w) = f(w)$ for each permutation
$g$ of the names. A set is _orbit-finite_ if it is an equivariant image of finitely many sets of
tuples of distinct names, each of one length; the names of an element are its least support. A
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

*Only if.* For a finite set $S$ of names, let $V(S)$ be the space of functions on $Q times Q$ that
are invariant under the permutations that fix $S$ pointwise. An injection $S -> T$ extends to a
permutation, and all its extensions act alike on $V(S)$. So $V$ is an FI-module: a functor from
finite sets and injections to vector spaces.

It lies in a finitely generated one. For $Q times Q$ is orbit-finite, so $V$ embeds in a finite sum
of the like modules $V_n$ of functions on $n$-tuples of distinct names. An $S$-invariant function of
such a tuple $x$ depends only on which $x_i$ equal which members of $S$. It is thus a polynomial in
the indicators $[x_i = a]$ with $a in S$. A product of these that is not zero has at most one $a$ for
each $i$, so it comes from $V_n (S')$ with $|S'| <= n$. Those spaces have finite dimension, and so
$V_n$ is finitely generated.

Let $M(w)$ hold the weight of the runs on a well-matched $w$ between each two states. By
equivariance $M(g w) = g M(w)$, so the spaces $W(S) = "span" { M(w) : N(w) subset.eq S }$ form a
submodule of $V$. By [8], a submodule of a finitely generated FI-module over a field is finitely
generated. Its generators are combinations of the matrices of finitely many words; let $ell$ be the
greatest length of those. Then $W(S)$ is spanned by matrices $M(u)$ with $|u| <= ell$ and
$N(u) subset.eq S$. Take $S = N(w)$. For a context $(x, y)$, the weight $f(x w y)$ is a linear
function of $M(w)$, which for words over $S$ is one finite sum, as the machine never guesses. So the
same combination gives $H(w)$. #h(1fr) $square$

*What it excludes.* Let $f$ be 1 on the words whose names all differ, and 0 on the others. Take $w$
with $n > ell$ different names, and for each subset $T$ of them a context that appends the names of
$T$ once each. There $H(w)$ is the product of $1 - [a in T]$ over the names $a$ of $w$, of degree
$n$, and the row of a word of length at most $ell$ has degree at most $ell$. So no such machine
checks that every name is fresh, whatever it keeps on its stack.
