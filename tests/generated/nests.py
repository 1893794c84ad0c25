"""A random nest of loops under a combined construct, with a reduction."""

TYPES = "integer(2)", "integer(4)", "integer(8)", "real(4)", "real(8)", "complex(8)"
CONSTRUCTS = (
    *("teams distribute parallel do", "teams distribute parallel do simd", "teams distribute", "teams loop"),
    *(
        "parallel do",
        "parallel do schedule(dynamic, 3)",
        "teams distribute parallel do dist_schedule(static, 5)",
    ),
    "simd",
)


def loop(rng, variable, lower, upper):
    step = rng.choice([1, 1, 2, 3, -1, -2])
    first, last = lower + rng.randint(0, 1), upper - rng.choice([0, 0, 1, 1, 2, 2, 3, 12])
    return (
        f"do {variable} = {first}, {last}, {step}" if step > 0 else f"do {variable} = {last}, {first}, {step}"
    )


def loop_nest(rng, number):
    type_, rank = rng.choice(TYPES), rng.randint(1, 3)
    bounds = [(lower := rng.randint(-4, 3), lower + rng.randint(4, 9)) for _ in range(rank)]
    shape, at = "0:3, " + ", ".join(f"{lower}:{upper}" for lower, upper in bounds), ", ".join("ijk"[:rank])
    attribute = rng.choice(["", "allocatable", "pointer"])
    declared = f"{type_}, {attribute} :: a(:{', :' * rank})" if attribute else f"{type_} :: a({shape})"
    operator = rng.choice(["+"] if "complex" in type_ else ["+", "max", "min"])
    term = rng.choice([f"b(2, {at})", f"sum(b(::2, {at}))", f"dot_product(b(:1, {at}), b(2:, {at}))"])
    statement = rng.choice(
        [
            f"a(1, {at}) = b(0, {at})*3 - i",
            f"a(:, {at}) = b(3:0:-1, {at}) + {'ijk'[rank - 1]}",
            f"a(1:3, {at}) = a(0:2, {at})*b(1:, {at})",
            f"where (real(b(:, {at})) > 0) a(:, {at}) = -b(:, {at})",
        ]
    )
    loops = "\n".join(loop(rng, "ijk"[n], *bounds[n]) for n in reversed(range(rank)))
    return f"""
        subroutine program{number}
        {declared}
        integer :: i, j, k, n
        {type_} :: b({shape}), total
        {f"allocate (a({shape}))" * bool(attribute)}
        b = reshape([(mod(7*n, 11) - 5, n = 1, size(b))], shape(b))
        a = 2
        total = 1
        !$omp target {rng.choice(CONSTRUCTS)} &
        !$omp collapse({rng.randint(1, rank)}) reduction({operator}: total) map(to: b)
        {loops}
        {statement}
        total = {f"total + {term}" if operator == "+" else f"{operator}(total, {term})"}
        {"end do; " * rank}
        print '(3i12)', {number}, int(total), sum(int(a)*reshape([(n, n = 1, size(a))], shape(a)))
        end subroutine
    """
