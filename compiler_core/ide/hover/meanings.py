"""What each directive and clause does, in a sentence."""

from __future__ import annotations


def _entries(text: str) -> dict[str, str]:
    """Each is `names: meaning`, and goes on in the indented lines below it."""
    rows = (row.partition(": ") for row in text.strip().replace("\n  ", " ").splitlines())
    return {name: meaning for names, _, meaning in rows for name in names.split(", ")}


DIRECTIVE_MEANINGS = _entries("""
target: Runs its region on the device, on one thread until `teams` or `parallel` starts more.
teams: Starts a league of teams. The first thread of each runs the region, and teams cannot wait for each
  other.
parallel: Starts a team of threads, each of which runs the whole region.
distribute: Shares the loop's iterations among the teams.
do: Shares the loop's iterations among the threads of the team.
simd: Lets one thread run several iterations at once, in vector lanes.
loop: Says that the iterations may run in any order, and leaves it to the compiler how to share them.
masked: Only one chosen thread runs the region, thread 0 by default. The others do not wait.
master: Only thread 0 runs the region. The others do not wait. `masked` replaces it.
single: Any one thread of the team runs the region, and the others wait for it.
task: Makes the region a piece of work that any thread of the team may run, now or later.
taskloop: Splits the loop into tasks, and waits for them.
target data: Keeps variables on the device for the length of its region, which itself runs on the host.
target enter data: Puts variables on the device until `target exit data` takes them off.
target exit data: Lowers each variable's reference count. At zero, `from` copies it back and it is freed.
target update: Copies variables that are already on the device, in either direction, whatever their counts.
critical: One thread at a time runs the regions of this name. It does not keep different teams apart.
assume, assumes: Promises something about the code, which the compiler may rely on unchecked.
ordered: Runs this part of the loop's body in the order of the iterations.
scope: Gives a region private variables or a reduction, without starting threads.
sections: Gives each `section` to one thread of the team.
section: Starts the next piece of work of a `sections` construct.
taskgraph: Lets the tasks of its region be recorded once and replayed.
taskgroup: Waits at its end for the tasks made in it, and for their descendants.
workdistribute: Shares the work of array statements among the teams.
workshare: Shares the work of array statements among the threads of the team.
fuse: Merges consecutive loops into one.
interchange: Changes the order of nested loops.
reverse: Runs the loop's iterations backwards.
split: Cuts the loop into consecutive loops.
stripe: Rearranges the loops so that the inner ones step through a grid, and the outer ones through offsets.
tile: Cuts the loops into blocks, with outer loops over the blocks and inner ones within each.
unroll: Repeats the loop's body, so that there are fewer iterations or none.
allocators: Chooses the allocators for the `allocate` statement that follows.
allocate: Chooses the allocator, and so the kind of memory, for these variables.
atomic: Makes the next statement's access to one variable indivisible.
dispatch: Lets the next call be replaced by a variant of its procedure.
scan: Divides a loop's body into the part that feeds a running reduction and the part that reads it.
barrier: Each thread waits here for the rest of its team.
cancel: Asks for the enclosing construct to end early, if cancellation is enabled.
cancellation point: Leaves the enclosing construct here if it has been cancelled.
depobj: Makes, changes or destroys an object that stands for a dependence.
flush: Makes this thread's view of memory agree with memory.
interop: Makes, uses or destroys a handle on the device's own runtime, such as its stream.
task iteration: Gives dependences or affinity to the tasks of a `taskloop`, by iteration.
taskwait: Waits for the child tasks of the current one, `target nowait` regions among them.
taskyield: Lets the thread turn to another task here.
declare induction: Defines a way to step a variable, for `induction` clauses.
declare mapper: Says how to map a derived type and its components.
declare reduction: Defines an operator for `reduction` clauses.
declare simd: Asks for a version of the procedure that a `simd` loop can call.
declare target: Compiles a procedure for the device too, or gives a variable a copy there for the whole run.
declare variant: Names another procedure to call in place of this one in a given context.
groupprivate: Gives each team its own copy of these variables.
requires: Names features without which the program is not correct.
threadprivate: Gives each thread its own lasting copy of these variables.
error: Reports a message, when compiling or when running.
nothing: Does nothing. It is the empty choice of a metadirective.
metadirective, begin metadirective: Stands for one of several directives, chosen by the context.
""")

CLAUSE_MEANINGS = _entries("""
default: Sets the sharing of variables that no clause names. With `none`, each must be named.
shared: All threads use the one original variable.
private: Each thread, team or task has its own copy, which starts undefined and is then thrown away.
firstprivate: Each thread, team or task has its own copy, which starts with the original's value and is not
  copied back.
lastprivate: Each has its own copy, and the original gets the value from the last iteration or section.
linear: A private copy whose value grows by a fixed step with each iteration.
reduction: Each works on its own copy, and at the end the operator combines them with the original.
in_reduction: This task takes part in a reduction that an enclosing construct started.
task_reduction: Starts a reduction that tasks of the group may join with `in_reduction`.
induction: A private copy whose value is computed from the iteration's number.
copyin: Each thread's `threadprivate` copy starts with the value of thread 0's.
copyprivate: Sends the values from the thread that ran the region to the rest of the team.
inclusive: The running reduction includes the current iteration.
exclusive: The running reduction leaves out the current iteration.
init_complete: Ends the part of a scan loop's body that initialises private variables.
map: Gives variables storage on the device. `to` copies in, `from` copies back, `tofrom` does both and `alloc`
  neither. What is already on the device, or stays there, is not copied unless `always` is given.
defaultmap: Sets how variables that no clause names reach the device. With `none`, each must be named.
to: On `target update`, copies from the host to the device. On `declare target`, the older name of `enter`.
from: Copies from the device to the host.
enter: These procedures and variables exist on the device for the whole run.
link: Device procedures may use these variables, which have storage there only while they are mapped.
local: Each device has its own copy of these variables, which is never mapped.
indirect: The device may call these procedures through a pointer.
device: Chooses the device by number. `ancestor: 1` runs the region back on the host.
device_type: Says whether this is for the host, the devices or both.
is_device_ptr: These already hold device addresses, so they are passed as they are.
has_device_addr: These are already in the device's memory, so they are not mapped.
use_device_ptr: In the region, these pointers hold the matching device addresses.
use_device_addr: In the region, these names stand for their copies on the device.
uses_allocators: The allocators that the region may use.
if: When false, the construct is turned off: a target region runs on the host, a parallel one on one thread.
num_teams: How many teams to start.
num_threads: How many threads to ask for.
thread_limit: The most threads that each team may have.
proc_bind: How the threads are placed on the processors.
safesync: Threads of different groups of this size can wait for each other safely.
filter: The number of the thread that runs the region.
collapse: Treats this many nested loops as one, so that there are more iterations to share.
ordered: The loop has `ordered` regions or, with a number, dependences across this many loops.
order: The iterations may run in any order, or at once.
schedule: How iterations are dealt to threads, and in chunks of what size.
dist_schedule: The size of the chunks in which iterations are dealt to teams.
bind: Whether the teams, the threads of a team, or one thread run the iterations.
nowait: Goes on without waiting for the construct to finish.
aligned: Promises that these addresses are multiples of this many bytes.
nontemporal: These will not be used again soon, so need not be cached.
safelen: Iterations may run at once only if they are less than this far apart.
simdlen: How many iterations should run at once.
uniform: These arguments are the same in every vector lane.
inbranch: The procedure is always called under a condition in a `simd` loop.
notinbranch: The procedure is never called under a condition in a `simd` loop.
sizes: The size of a block in each loop.
counts: How many iterations each new loop gets.
permutation: The new order of the loops.
looprange: The first of the loops to merge, and how many.
partial: Unrolls by this factor, and leaves a loop.
full: Unrolls every iteration, and leaves no loop.
apply: Applies more directives to the loops that this one makes.
depend: Orders this after earlier sibling tasks that name the same storage, unless both only read it.
affinity: A hint to run the task near this data.
detach: The task is complete only when this event has been fulfilled too.
final: When true, the task's descendants run at once, as part of it.
priority: A hint that tasks with higher numbers should run first.
grainsize: About how many iterations each task gets.
num_tasks: How many tasks to make.
threadset: Which threads may run the task.
graph_id: Tells apart the recordings of one `taskgraph`.
graph_reset: Throws away the recording and makes a new one.
untied: A different thread may resume the task.
mergeable: A task that runs at once may use its parent's variables in place of copies.
transparent: The dependences of the task's children count among its siblings.
nogroup: Leaves out the implied `taskgroup`, and so its wait.
replayable: The construct may be recorded in a `taskgraph`.
doacross: `sink` waits for an earlier iteration, and `source` says that this one has got here.
threads: The order holds among the threads of the loop.
simd: The order holds among the vector lanes.
hint: What contention to expect. It does not change the meaning.
read: The variable is read indivisibly.
write: The variable is written indivisibly.
update: On `atomic`, the variable is read and changed indivisibly. On `depobj`, sets the kind of dependence.
capture: Also keeps the variable's value from before or after the change.
compare: The change is made only if a comparison holds.
weak: The comparison may fail even when the values are equal.
seq_cst: All threads see the operations that have this clause in one order.
acq_rel: Both `acquire` and `release`.
release: Earlier writes become visible to a thread that acquires this one.
acquire: Later reads see what the releasing thread wrote before it released.
relaxed: Orders no other access to memory.
fail: The memory order when the comparison fails.
memscope: The threads for which the operation is atomic or ordered.
parallel, do, sections, taskgroup: The kind of construct that is cancelled.
allocate: The allocator for these variables, or for their private copies.
allocator: The allocator to use.
align: The alignment in bytes.
init: Initialises the object.
use: Orders work with the device's runtime through this object.
destroy: Frees the object.
when: The directive to use if this context matches.
otherwise: The directive to use if no `when` matches.
match: The context in which the variant is called.
adjust_args: The arguments that become device addresses when the variant is called.
append_args: More arguments that the variant takes.
interop: The objects to pass as the variant's added arguments.
novariants: When true, the procedure itself is called.
nocontext: When true, `dispatch` is not part of the context that chooses the variant.
initializer: The first value of each private copy, `omp_priv`.
combiner: How `omp_in` is combined into `omp_out`.
inductor: How the variable takes one step.
collector: How several steps make one.
reverse_offload: Device code may run a target region back on the host.
unified_address: The host and the devices have one address space, though not all of it need be accessible.
unified_shared_memory: The devices can use the host's memory, so maps are optional.
dynamic_allocators: Target regions may use allocators without `uses_allocators`.
self_maps: Each map uses the original storage, and copies nothing.
device_safesync: Threads on a device can wait for each other even when their paths diverge.
atomic_default_mem_order: The memory order of each `atomic` that names none.
absent: Promises that these directives are not met.
contains: Says that these directives are likely to be met.
holds: Promises that this is true.
no_openmp: Promises that no OpenMP construct or routine is met.
no_openmp_constructs: Promises that no OpenMP construct is met.
no_openmp_routines: Promises that no OpenMP routine is called.
no_parallelism: Promises that no tasks or `simd` constructs are met.
at: Whether the message comes when compiling or when running.
severity: Whether the error stops the program or only warns.
message: The text of the error.
""")
