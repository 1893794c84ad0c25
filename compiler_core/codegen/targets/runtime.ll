; The device runtime, written once over the primitives that each target's file supplies.

; The parallel region that the workers are to run (0 dismisses them), its number of threads,
; and the arrivals at its barriers so far.
%team = type { i32, i32, i64 }

; LLVM's KernelEnvironmentTy, then the function that runs a parallel region by number (or null).
%environment = type { { i8, i8, i8, i32, i32, i32, i32, i32, i32 }, ptr, ptr, ptr }

declare i32 @__omp_lsp_thread_id()
declare i32 @__omp_lsp_thread_count()
declare i32 @__omp_lsp_warp_size()
declare ptr @__omp_lsp_team_state()
; Waits for all the team's threads that have not ended, which number %count.
declare void @__omp_lsp_team_barrier(i32 %count) convergent
; The %value of the thread %delta lanes up. The warp's first %lanes threads call it together.
declare i32 @__omp_lsp_shuffle_down(i32 %value, i32 %delta, i32 %lanes) convergent
declare void @__omp_lsp_pause()
declare void @__omp_lsp_fence()

; Memory that the host polls while the kernel runs, or null.
declare ptr @__omp_lsp_find_mailbox()

; In generic mode the main thread is the first of the last warp, and the warps before it are workers.
define i32 @__omp_lsp_worker_count() alwaysinline {
  %count = call i32 @__omp_lsp_thread_count()
  %warp = call i32 @__omp_lsp_warp_size()
  %last = sub i32 %count, 1
  %lane = urem i32 %last, %warp
  %workers = sub i32 %last, %lane
  ret i32 %workers
}

define internal void @meet_main_and_workers() alwaysinline convergent {
  %workers = call i32 @__omp_lsp_worker_count()
  %count = add i32 %workers, 1
  call void @__omp_lsp_team_barrier(i32 %count)
  ret void
}

; Returns -1 to the threads that run the kernel's code. Workers return once they are dismissed.
define i32 @__kmpc_target_init(ptr %environment, ptr %dyn_ptr) alwaysinline convergent {
entry:
  %mode.at = getelementptr %environment, ptr %environment, i32 0, i32 0, i32 2
  %mode = load i8, ptr %mode.at
  %is.spmd = icmp eq i8 %mode, 2
  br i1 %is.spmd, label %user, label %generic
generic:
  %thread = call i32 @__omp_lsp_thread_id()
  %workers = call i32 @__omp_lsp_worker_count()
  %is.main = icmp eq i32 %thread, %workers
  br i1 %is.main, label %user, label %other
other:
  %work.at = getelementptr %environment, ptr %environment, i32 0, i32 3
  %work = load ptr, ptr %work.at
  %has.work = icmp ne ptr %work, null
  %is.worker = icmp ult i32 %thread, %workers
  %stays = and i1 %has.work, %is.worker
  %team = call ptr @__omp_lsp_team_state()
  br i1 %stays, label %wait, label %leave
wait:
  call void @meet_main_and_workers()
  %region = load i32, ptr %team
  %dismissed = icmp eq i32 %region, 0
  br i1 %dismissed, label %leave, label %woken
woken:
  %threads.at = getelementptr %team, ptr %team, i32 0, i32 1
  %threads = load i32, ptr %threads.at
  %wanted = icmp ult i32 %thread, %threads
  br i1 %wanted, label %run, label %join
run:
  call void %work(i32 %region, i32 %thread, i32 %threads) convergent
  br label %join
join:
  call void @meet_main_and_workers()
  br label %wait
leave:
  ret i32 %thread
user:
  ret i32 -1
}

; The ABI ends every kernel with this call. Nothing outlives a kernel here, so nothing is released.
define void @__kmpc_target_deinit() alwaysinline {
  ret void
}

define void @__omp_lsp_dismiss_workers() alwaysinline convergent {
  %team = call ptr @__omp_lsp_team_state()
  store i32 0, ptr %team
  call void @meet_main_and_workers()
  ret void
}

; Runs a parallel region from the main thread. One that waits at barriers gets whole warps.
define void @__omp_lsp_fork(i32 %region, ptr %body, i32 %requested, i1 %waits) alwaysinline convergent {
entry:
  %workers = call i32 @__omp_lsp_worker_count()
  %warp = call i32 @__omp_lsp_warp_size()
  %granted = call i32 @llvm.umin.i32(i32 %requested, i32 %workers)
  %granule = select i1 %waits, i32 %warp, i32 1
  %excess = urem i32 %granted, %granule
  %threads = sub i32 %granted, %excess
  %alone = icmp ule i32 %threads, 1
  br i1 %alone, label %serial, label %wake
serial:
  call void %body(i32 0, i32 1) convergent
  ret void
wake:
  %team = call ptr @__omp_lsp_team_state()
  %threads.at = getelementptr %team, ptr %team, i32 0, i32 1
  %arrivals.at = getelementptr %team, ptr %team, i32 0, i32 2
  store i32 %region, ptr %team
  store i32 %threads, ptr %threads.at
  store i64 0, ptr %arrivals.at
  call void @meet_main_and_workers()
  call void @meet_main_and_workers()
  ret void
}

; A barrier for the first %count workers. A target with one in hardware overrides this.
define weak void @__omp_lsp_worker_barrier(i32 %count) convergent {
entry:
  %team = call ptr @__omp_lsp_team_state()
  %arrivals.at = getelementptr %team, ptr %team, i32 0, i32 2
  %size = zext i32 %count to i64
  call void @__omp_lsp_fence()
  %before = atomicrmw add ptr %arrivals.at, i64 1 monotonic
  %place = urem i64 %before, %size
  %round = sub i64 %before, %place
  %goal = add i64 %round, %size
  br label %wait
wait:
  call void @__omp_lsp_pause()
  %arrivals = load atomic i64, ptr %arrivals.at monotonic, align 8
  %all = icmp uge i64 %arrivals, %goal
  br i1 %all, label %done, label %wait
done:
  call void @__omp_lsp_fence()
  ret void
}

; The barrier of a parallel region of %threads threads, which are workers if %forked is not 0.
define void @__omp_lsp_barrier(i32 %threads, i32 %forked) alwaysinline convergent {
entry:
  %alone = icmp eq i32 %threads, 1
  br i1 %alone, label %done, label %several
several:
  %is.spmd = icmp eq i32 %forked, 0
  br i1 %is.spmd, label %team, label %workers
team:
  call void @__omp_lsp_team_barrier(i32 %threads)
  br label %done
workers:
  call void @__omp_lsp_worker_barrier(i32 %threads)
  br label %done
done:
  ret void
}

; Leaves the combination of the warp's values in lane 0. After the step for %delta, each lane holds
; those of the 2 * %delta lanes from it up.
define internal void @reduce_warp(ptr %value, ptr %other, i32 %words, ptr %combine, i32 %lane, i32 %lanes)
    alwaysinline convergent {
entry:
  br label %step
step:
  %delta = phi i32 [ 1, %entry ], [ %doubled, %next ]
  %more = icmp ult i32 %delta, %lanes
  br i1 %more, label %shuffle, label %done
shuffle:
  %word = phi i32 [ 0, %step ], [ %next.word, %shuffle ]
  %from = getelementptr i32, ptr %value, i32 %word
  %to = getelementptr i32, ptr %other, i32 %word
  %sent = load i32, ptr %from
  %defined = freeze i32 %sent
  %received = call i32 @__omp_lsp_shuffle_down(i32 %defined, i32 %delta, i32 %lanes)
  store i32 %received, ptr %to
  %next.word = add i32 %word, 1
  %whole = icmp eq i32 %next.word, %words
  br i1 %whole, label %received.all, label %shuffle
received.all:
  %source = add i32 %lane, %delta
  %exists = icmp ult i32 %source, %lanes
  br i1 %exists, label %merge, label %next
merge:
  call void %combine(ptr %value, ptr %other)
  br label %next
next:
  %doubled = shl i32 %delta, 1
  br label %step
done:
  ret void
}

; Leaves the combination of a parallel region's values in thread 0's %value: by shuffles within each
; warp, then through %partials, which is team memory with room for one value a warp.
define void @__omp_lsp_reduce(ptr %value, ptr %other, i32 %words, ptr %combine, ptr %partials,
    i32 %thread, i32 %threads, i32 %forked) alwaysinline convergent {
entry:
  %size = call i32 @__omp_lsp_warp_size()
  %warp = udiv i32 %thread, %size
  %lane = urem i32 %thread, %size
  %first = sub i32 %thread, %lane
  %rest = sub i32 %threads, %first
  %lanes = call i32 @llvm.umin.i32(i32 %rest, i32 %size)
  call void @reduce_warp(ptr %value, ptr %other, i32 %words, ptr %combine, i32 %lane, i32 %lanes)
  %bytes = shl i32 %words, 2
  %one.warp = icmp ule i32 %threads, %size
  br i1 %one.warp, label %done, label %several
several:
  %leads = icmp eq i32 %lane, 0
  br i1 %leads, label %publish, label %published
publish:
  %own.offset = mul i32 %warp, %bytes
  %own = getelementptr i8, ptr %partials, i32 %own.offset
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %own, ptr align 4 %value, i32 %bytes, i1 false)
  br label %published
published:
  call void @__omp_lsp_barrier(i32 %threads, i32 %forked)
  %gathers = icmp eq i32 %thread, 0
  br i1 %gathers, label %gather, label %gathered
gather:
  %other_warp = phi i32 [ 1, %published ], [ %next, %gather ]
  %offset = mul i32 %other_warp, %bytes
  %partial = getelementptr i8, ptr %partials, i32 %offset
  call void %combine(ptr %value, ptr %partial)
  %next = add i32 %other_warp, 1
  %covered = mul i32 %next, %size
  %all = icmp uge i32 %covered, %threads
  br i1 %all, label %gathered, label %gather
gathered:
  call void @__omp_lsp_barrier(i32 %threads, i32 %forked)
  br label %done
done:
  ret void
}

; Whose turn it is (1 is the host's), what the kernel asks, and what the host wants done: 0 ends the call with
; the first word as its result, 1 and 2 copy the second word's count of bytes from and to the address in the first.
%mailbox = type { i32, i32, i32, i64, i64, [0 x i8] }

; The host cannot reach a thread's stack or its team's memory, so the thread copies for it while it waits.
define i64 @__omp_lsp_call_host(i32 %request, ptr %message, i64 %bytes) noinline {
entry:
  %mailbox = call ptr @__omp_lsp_find_mailbox()
  %request.at = getelementptr %mailbox, ptr %mailbox, i32 0, i32 1
  %command.at = getelementptr %mailbox, ptr %mailbox, i32 0, i32 2
  %word.at = getelementptr %mailbox, ptr %mailbox, i32 0, i32 3
  %count.at = getelementptr %mailbox, ptr %mailbox, i32 0, i32 4
  %buffer = getelementptr %mailbox, ptr %mailbox, i32 0, i32 5
  %unserved = icmp eq ptr %mailbox, null
  br i1 %unserved, label %abort, label %post
abort:
  call void @llvm.trap()
  unreachable
post:
  store volatile i32 %request, ptr %request.at
  store volatile i64 %bytes, ptr %count.at
  br label %copy
copy:
  %to = phi ptr [ %buffer, %post ], [ %next.to, %serve ]
  %from = phi ptr [ %message, %post ], [ %next.from, %serve ]
  %count = phi i64 [ %bytes, %post ], [ %next.count, %serve ]
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %count, i1 true)
  fence seq_cst
  store atomic i32 1, ptr %mailbox monotonic, align 4
  br label %wait
wait:
  call void @__omp_lsp_pause()
  %turn = load atomic i32, ptr %mailbox monotonic, align 4
  %answered = icmp eq i32 %turn, 0
  br i1 %answered, label %read, label %wait
read:
  fence seq_cst
  %command = load volatile i32, ptr %command.at
  %word = load volatile i64, ptr %word.at
  %ended = icmp eq i32 %command, 0
  br i1 %ended, label %done, label %serve
serve:
  %next.count = load volatile i64, ptr %count.at
  %address = inttoptr i64 %word to ptr
  %reads = icmp eq i32 %command, 1
  %next.to = select i1 %reads, ptr %buffer, ptr %address
  %next.from = select i1 %reads, ptr %address, ptr %buffer
  br label %copy
done:
  ret i64 %word
}
