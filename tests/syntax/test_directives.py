import pytest

from compiler_core.spec.clauses import CLAUSES
from compiler_core.spec.directives import DIRECTIVES
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.statements import BadStatement
from tests.syntax.helpers import names, omp, show

# Each directive, with the Fortran names in it.
NAMES = {
    "allocate(a) allocator(h) align(8)": "a h",
    "allocators allocate(allocator(h), align(n): a)": "h n a",
    "assume absent(target teams, task) holds(n > 0) no_openmp": "n",
    "atomic compare, capture seq_cst fail(relaxed) hint(h) memscope(device)": "h",
    "begin metadirective when(construct={target}: teams) default(parallel)": "",
    "cancel do if(cancel: c)": "c",
    "cancellation point parallel": "",
    "critical (lock) hint(h)": "h",
    "declare induction(step: (t, real)) inductor(omp_var = omp_step) collector(omp_idx)": "t",
    "declare mapper(deep: type(t) :: v) map(v, v%a(1:v%n))": "v t v v v",
    "declare reduction(.add. : t, real(wp) : omp_out = omp_in) initializer(init(omp_priv))": "t wp",
    "declare simd(f) uniform(a) linear(ref(b, c): 2) aligned(a: 32) notinbranch": "f a b c a",
    "declare target enter(automap: a, /block/) device_type(nohost) indirect": "a /block/",
    "declare variant(f: g) match(user={condition(score(2): n > 1)}, device={isa('x')})": "f g n",
    "declare variant(g) match(implementation={vendor(score(1): gnu)}) adjust_args(nothing: 1:2, a)": "g",
    "declare variant(g) match(construct={dispatch}) append_args(interop(target, targetsync))": "g",
    "depobj(o) update(inout)": "o",
    "depobj init(inout(a): o)": "o",
    "dispatch novariants(c) is_device_ptr(p)": "c p",
    "do schedule(monotonic: dynamic, static) ordered(2) order(reproducible: concurrent)": "static",
    "do simd linear(i: step(k), val) lastprivate(conditional: x) induction(step(s), *: y)": "k i x s y",
    "error at(execution) severity(fatal) message('a)' // s)": "s",
    "flush acq_rel (a, b)": "a b",
    "fuse looprange(1, n)": "n",
    "interop init(prefer_type({fr('cuda'), attr('ompx_a')}), targetsync: o) device(d)": "o d",
    "metadirective otherwise()": "",
    "metadirective when(user={condition(c)}: do private(t)) when(device={kind(gpu)}:)": "c t",
    "ordered depend(sink: i - 1, j) depend(source)": "i j",
    "ordered doacross(source:) doacross(sink: omp_cur_iteration - 1)": "",
    "parallel num_threads(strict: n, m) default(firstprivate: scalar) copyin(/a/)": "n m /a/",
    "parallel proc_bind(close) safesync(n)": "n",
    "parallel reduction(task, max: a) reduction(.or.: b) reduction(original(private), +: c)": "a b c",
    "requires unified_shared_memory, atomic_default_mem_order(seq_cst)": "",
    "split counts(n, omp_fill)": "n",
    "target map(always close mapper(deep) to: a(1::2)) defaultmap(none) device(ancestor: 1)": "a",
    "target uses_allocators(traits(t), memspace(m): h) uses_allocators(g(u))": "t m h g u",
    "target_data map(ref_ptee, storage: p) use_device_addr(a)": "p a",
    "target update to(present, iterator(integer :: i = 1:n, j = 1:2): a(i))": "i n j a i",
    "target update from(a) if(target update: c)": "a c",
    "task depend(inout: omp_all_memory) depend(depobj: o) affinity(a)": "o a",
    "task detach(e) threadset(omp_pool)": "e",
    "teams num_teams(a:b) reduction(teams, +: s)": "a b s",
    "tile sizes(n, 4) apply(grid(1): unroll partial(k), reverse)": "n k",
}


@pytest.mark.parametrize(("text", "expected"), NAMES.items())
def test_fortran_names_are_told_from_keywords(text, expected):
    directive = omp(text)
    assert isinstance(directive, Directive), directive
    assert names(directive) == expected.split()
    assert names(omp(text.upper().replace(" ", ""), fixed=True)) == expected.split()


@pytest.mark.parametrize(
    ("text", "leaves"),
    [
        (
            "target teams distribute parallel do simd",
            ("target", "teams", "distribute", "parallel", "do", "simd"),
        ),
        ("targetenterdata map(to: a)", ("target enter data",)),
        ("parallel masked taskloop simd", ("parallel", "masked", "taskloop", "simd")),
        ("simd simdlen(4)", ("simd",)),
        ("ordered simd", ("ordered",)),
        ("enddo nowait", ("do",)),
        ("end metadirective", ("begin metadirective",)),
    ],
)
def test_leaves(text, leaves):
    assert omp(text).leaves == leaves


def test_modifiers_and_arguments():
    text = "target MAP(always, to: a, b%c) if(target: x)"
    mapped, condition = omp(text).clauses
    assert show(mapped) == "Clause(map, [Word(always) Word(to)], [a Component(b, c)])"
    assert text[mapped.start : mapped.end] == "MAP(always, to: a, b%c)"
    assert show(condition) == "Clause(if, [Word(target)], [x])"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("traget teams", "`traget` is not an OpenMP directive; did you mean `target`?"),
        ("parallel for", "`for` is not an OpenMP clause; did you mean `do`?"),
        ("target team", "`team` is not an OpenMP clause; did you mean `teams`?"),
        ("do colapse(2)", "`colapse` is not an OpenMP clause; did you mean `collapse`?"),
        ("do privates(a)", "`privates` is not an OpenMP clause; did you mean `private`?"),
        ("teams do", "`do` cannot be combined with the directive before it"),
        ("target map", "`map` needs arguments in parentheses"),
        ("target map(to: a", "this `(` is never closed"),
        ("target map(to:)", "expected a variable, not `)`"),
        ("target map(tofro: a)", "`tofro` is not a modifier of `map`; did you mean `tofrom`?"),
        ("do schedule(statc)", "`statc` is not a choice for `schedule`; did you mean `static`?"),
    ],
)
def test_error(text, message):
    assert omp(text).message == message


@pytest.mark.parametrize("text", NAMES)
def test_no_prefix_or_deletion_raises(text):
    for end in range(len(text)):
        for damaged in (text[:end], text[:end] + ")", text[:end] + text[end + 1 :]):
            assert isinstance(omp(damaged), Directive | BadStatement)
            assert isinstance(omp(damaged, fixed=True), Directive | BadStatement)


def test_every_directive_parses_by_its_name():
    assert [omp(name).leaves for name in DIRECTIVES] == [(name,) for name in DIRECTIVES]


def test_the_tables_name_only_known_leaves():
    mentioned = {leaf for row in CLAUSES.values() for leaf in row.leaves}
    mentioned |= {leaf for row in DIRECTIVES.values() for leaf in row.followers}
    assert mentioned <= DIRECTIVES.keys()
