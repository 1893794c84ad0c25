"""Random Fortran expressions over a program's arrays, of a given length or scalar.

All values are small whole numbers, so that no order of evaluation or fused operation can change a result.
"""


class Expressions:
    def __init__(self, rng, category, kind, vectors):
        """`vectors` gives designators of `n` elements. `m` has the shape (n, 3), and `v` is a permutation."""
        self.rng, self.vectors = rng, vectors
        self.cast = "int" if category == "integer" else "real"
        self.kind, self.point = kind, "" if category == "integer" else "."

    def one_of(self, *makers):
        return self.rng.choice(makers)()

    def number(self):
        return f"{self.rng.randint(1, 4)}{self.point}_{self.kind}"

    def converted(self, text):
        return f"{self.cast}({text}, {self.kind})"

    def leaf(self):
        return self.rng.choice(self.vectors)()

    def mask(self, depth=0):
        other = self.one_of(self.leaf, self.number)
        return f"{self.vector(depth)} {self.rng.choice(['<', '>', '<=', '>=', '/=', '=='])} {other}"

    def matrix(self):
        return self.one_of(
            lambda: "m",
            lambda: "m(n:1:-1, :)",
            lambda: "m(:, 3:1:-1)",
            lambda: f"spread({self.leaf()}, 2, 3)",
            lambda: f"cshift(m, {self.rng.randint(-4, 4)}, {self.rng.randint(1, 2)})",
            lambda: f"eoshift(m, {self.rng.randint(-2, 2)}, dim={self.rng.randint(1, 2)})",
            lambda: "transpose(reshape(m, [3, n]))",
            lambda: "reshape(m, [n, 3], order=[2, 1])",
        )

    def vector(self, depth):
        if not depth:
            return self.leaf()
        rng, inner = self.rng, lambda: self.vector(depth - 1)
        return self.one_of(
            lambda: f"({inner()} {rng.choice('+-')} {self.leaf()})",
            lambda: f"({inner()}*{self.one_of(self.leaf, self.number)})",
            lambda: f"({self.leaf()} {rng.choice('+-')} {self.scalar(depth)})",
            lambda: f"{rng.choice(['max', 'min', 'dim'])}({inner()}, {self.leaf()})",
            lambda: f"{rng.choice(['mod', 'modulo'])}({inner()}, {self.number()})",
            lambda: f"{rng.choice(['abs', 'twice'])}({inner()})",
            lambda: f"merge({inner()}, {self.leaf()}, {self.mask()})",
            lambda: f"cshift({inner()}, {rng.randint(-5, 5)})",
            lambda: f"eoshift({inner()}, {rng.randint(-3, 3)}, {self.number()})",
            lambda: f"pack({inner()}, {self.mask()}, {self.leaf()})",
            lambda: f"unpack({inner()}, {self.mask()}, {self.leaf()})",
            lambda: f"{rng.choice(['sum', 'maxval', 'minval', 'product'])}({self.matrix()}, 2)",
            lambda: self.converted(f"{rng.choice(['maxloc', 'minloc'])}({self.matrix()}, 2)"),
            lambda: f"matmul({self.matrix()}, m(1, :))",
            lambda: f"[(b(n + 1 - j)*{self.number()}, j = 1, n)]",
            lambda: f"reversed({inner()})",
        )

    def scalar(self, depth):
        rng, inner = self.rng, lambda: self.vector(depth - 1)
        back = rng.choice(["", ", back=.true."])
        return self.one_of(
            lambda: f"{rng.choice(['maxval', 'minval'])}({inner()})",
            lambda: f"{rng.choice(['sum', 'maxval', 'minval'])}({self.one_of(inner, self.matrix)})",
            lambda: f"sum({inner()}, mask={self.mask()})",
            lambda: f"max(maxval({inner()}, mask={self.mask()}), -{self.number()})",
            lambda: f"dot_product({inner()}, {self.leaf()})",
            lambda: self.converted(f"count({self.mask(depth - 1)})"),
            lambda: self.converted(f"{rng.choice(['maxloc', 'minloc'])}({inner()}, 1{back})"),
            lambda: self.converted(f"minloc({inner()}, 1, {self.mask()}{back})"),
            lambda: self.converted(f"findloc({inner()}, {self.number()}, 1{back})"),
            lambda: self.converted(f"merge(1, 2, {rng.choice(['any', 'all', 'parity'])}({self.mask()}))"),
        )
