; The native side of launcher.py, which adds @call_kernel.

; `_Pool` there. Threads of the launch that nobody has taken, and that have not ended; workers asleep, and all;
; whether to close; the device's `enter`; the kernel; the launch's threads and their count; the resident teams.
; Then a mutex, and conditions for work and for its end; the last word of that is the caller's patience.
; The kernel's arguments follow.
%Pool = type { i32, i32, i32, i32, i32, ptr, ptr, ptr, i32, i32, [16 x i64], [16 x i64], [16 x i64], [0 x i64] }

; That of cpu.ll, then a barrier for its team.
%Thread = type { i32, i32, i32, i32, i32, ptr, ptr, ptr, ptr, ptr, ptr }

define void @prepare(ptr %pool) {
  %mutex = getelementptr %Pool, ptr %pool, i32 0, i32 10
  %work = getelementptr %Pool, ptr %pool, i32 0, i32 11
  %end = getelementptr %Pool, ptr %pool, i32 0, i32 12
  call i32 @pthread_mutex_init(ptr %mutex, ptr null)
  call i32 @pthread_cond_init(ptr %work, ptr null)
  call i32 @pthread_cond_init(ptr %end, ptr null)
  ret void
}

; One thread, in each team that uses its resident team's memory.
define internal void @run_thread(ptr %pool, ptr %given) noinline {
entry:
  %self = alloca %Thread
  %first = load %Thread, ptr %given
  store %Thread %first, ptr %self
  %threads = extractvalue %Thread %first, 1
  %first.team = extractvalue %Thread %first, 2
  %teams = extractvalue %Thread %first, 3
  %barrier = extractvalue %Thread %first, 10
  %team.at = getelementptr %Thread, ptr %self, i32 0, i32 2
  %enter.at = getelementptr %Pool, ptr %pool, i32 0, i32 5
  %kernel.at = getelementptr %Pool, ptr %pool, i32 0, i32 6
  %resident.at = getelementptr %Pool, ptr %pool, i32 0, i32 9
  %arguments = getelementptr %Pool, ptr %pool, i32 0, i32 13
  %enter = load ptr, ptr %enter.at
  %kernel = load ptr, ptr %kernel.at
  %resident = load i32, ptr %resident.at
  call i32 %enter(ptr %self)
  br label %run
run:
  %team = phi i32 [ %first.team, %entry ], [ %next, %between ]
  store i32 %team, ptr %team.at
  call void @call_kernel(ptr %kernel, ptr %arguments)
  %next = add i32 %team, %resident
  %is.left = icmp ult i32 %next, %teams
  br i1 %is.left, label %between, label %done
between:
  call void @__omp_lsp_wait_at(ptr %barrier, i32 %threads)
  br label %run
done:
  ret void
}

; Runs threads of the launch until all are taken.
define internal void @help(ptr %pool) noinline {
entry:
  %unfinished.at = getelementptr %Pool, ptr %pool, i32 0, i32 1
  %threads.at = getelementptr %Pool, ptr %pool, i32 0, i32 7
  %count.at = getelementptr %Pool, ptr %pool, i32 0, i32 8
  %mutex = getelementptr %Pool, ptr %pool, i32 0, i32 10
  %end = getelementptr %Pool, ptr %pool, i32 0, i32 12
  br label %look
look:
  %untaken = load atomic i32, ptr %pool monotonic, align 4
  %is.none = icmp eq i32 %untaken, 0
  br i1 %is.none, label %done, label %take
take:
  %fewer = sub i32 %untaken, 1
  %outcome = cmpxchg ptr %pool, i32 %untaken, i32 %fewer acquire monotonic
  %won = extractvalue { i32, i1 } %outcome, 1
  br i1 %won, label %run, label %look
run:
  %threads = load ptr, ptr %threads.at
  %count = load i32, ptr %count.at
  %number = sub i32 %count, %untaken
  %thread = getelementptr %Thread, ptr %threads, i32 %number
  call void @run_thread(ptr %pool, ptr %thread)
  %unfinished = atomicrmw sub ptr %unfinished.at, i32 1 acq_rel
  %is.last = icmp eq i32 %unfinished, 1
  br i1 %is.last, label %tell, label %look
tell:
  call i32 @pthread_mutex_lock(ptr %mutex)
  call i32 @pthread_cond_broadcast(ptr %end)
  call i32 @pthread_mutex_unlock(ptr %mutex)
  br label %look
done:
  ret void
}

; A worker, until the pool closes.
define void @serve(ptr %pool, i32 %spins) {
entry:
  %patience = alloca %Patience
  store %Patience zeroinitializer, ptr %patience
  store i32 %spins, ptr %patience
  call i32 @fesetround(i32 0) ; To the nearest, whatever the thread that started it had.
  %asleep.at = getelementptr %Pool, ptr %pool, i32 0, i32 2
  %closes.at = getelementptr %Pool, ptr %pool, i32 0, i32 4
  %mutex = getelementptr %Pool, ptr %pool, i32 0, i32 10
  %work = getelementptr %Pool, ptr %pool, i32 0, i32 11
  br label %help
help:
  call void @help(ptr %pool)
  %has.work = call i1 @__omp_lsp_spin(ptr %patience, ptr %pool, i32 0, i1 false)
  br i1 %has.work, label %help, label %lock
lock:
  call i32 @pthread_mutex_lock(ptr %mutex)
  atomicrmw add ptr %asleep.at, i32 1 monotonic
  br label %look
look:
  %untaken = load atomic i32, ptr %pool monotonic, align 4
  %closes = load i32, ptr %closes.at
  %reasons = or i32 %untaken, %closes
  %is.idle = icmp eq i32 %reasons, 0
  br i1 %is.idle, label %sleep, label %wake
sleep:
  call i32 @pthread_cond_wait(ptr %work, ptr %mutex)
  br label %wake
wake:
  atomicrmw sub ptr %asleep.at, i32 1 monotonic
  call i32 @pthread_mutex_unlock(ptr %mutex)
  %goes.on = icmp eq i32 %closes, 0
  br i1 %goes.on, label %help, label %done
done:
  ret void
}

; Offers the launch's last threads, and wakes a worker for each.
define void @begin(ptr %pool, i32 %helpers) {
entry:
  %unfinished.at = getelementptr %Pool, ptr %pool, i32 0, i32 1
  %asleep.at = getelementptr %Pool, ptr %pool, i32 0, i32 2
  %workers.at = getelementptr %Pool, ptr %pool, i32 0, i32 3
  %mutex = getelementptr %Pool, ptr %pool, i32 0, i32 10
  %work = getelementptr %Pool, ptr %pool, i32 0, i32 11
  store atomic i32 %helpers, ptr %unfinished.at monotonic, align 4
  call i32 @pthread_mutex_lock(ptr %mutex)
  store atomic i32 %helpers, ptr %pool release, align 4
  %asleep = load atomic i32, ptr %asleep.at monotonic, align 4
  %workers = load i32, ptr %workers.at
  %already = sub i32 %workers, %asleep
  br label %look
look:
  %awake = phi i32 [ %already, %entry ], [ %more, %wake ]
  %is.enough = icmp sge i32 %awake, %helpers
  br i1 %is.enough, label %done, label %wake
wake:
  call i32 @pthread_cond_signal(ptr %work)
  %more = add i32 %awake, 1
  br label %look
done:
  call i32 @pthread_mutex_unlock(ptr %mutex)
  ret void
}

define void @await(ptr %pool, i32 %spins) {
entry:
  %unfinished.at = getelementptr %Pool, ptr %pool, i32 0, i32 1
  %mutex = getelementptr %Pool, ptr %pool, i32 0, i32 10
  %end = getelementptr %Pool, ptr %pool, i32 0, i32 12
  %patience = getelementptr %Pool, ptr %pool, i32 0, i32 12, i32 15
  store i32 %spins, ptr %patience
  %has.ended = call i1 @__omp_lsp_spin(ptr %patience, ptr %unfinished.at, i32 0, i1 true)
  br i1 %has.ended, label %done, label %lock
lock:
  call i32 @pthread_mutex_lock(ptr %mutex)
  br label %look
look:
  %unfinished = load atomic i32, ptr %unfinished.at acquire, align 4
  %is.over = icmp eq i32 %unfinished, 0
  br i1 %is.over, label %unlock, label %sleep
sleep:
  call i32 @pthread_cond_wait(ptr %end, ptr %mutex)
  br label %look
unlock:
  call i32 @pthread_mutex_unlock(ptr %mutex)
  br label %done
done:
  ret void
}

; A whole launch. The caller runs its first thread, and any other that is still untaken by then.
; Its own IEEE flags and rounding mode are set aside meanwhile.
define void @run(ptr %pool, i32 %helpers, i32 %spins) {
  %environment = alloca [8 x i64], align 16
  %threads.at = getelementptr %Pool, ptr %pool, i32 0, i32 7
  %first = load ptr, ptr %threads.at
  call void @begin(ptr %pool, i32 %helpers)
  call i32 @fegetenv(ptr %environment)
  call i32 @fesetround(i32 0)
  call void @run_thread(ptr %pool, ptr %first)
  call void @help(ptr %pool)
  call i32 @fesetenv(ptr %environment)
  call void @await(ptr %pool, i32 %spins)
  ret void
}

define void @close_pool(ptr %pool) {
  %closes.at = getelementptr %Pool, ptr %pool, i32 0, i32 4
  %mutex = getelementptr %Pool, ptr %pool, i32 0, i32 10
  %work = getelementptr %Pool, ptr %pool, i32 0, i32 11
  call i32 @pthread_mutex_lock(ptr %mutex)
  store i32 1, ptr %closes.at
  call i32 @pthread_cond_broadcast(ptr %work)
  call i32 @pthread_mutex_unlock(ptr %mutex)
  ret void
}

declare i32 @pthread_cond_signal(ptr)
declare i32 @fegetenv(ptr)
declare i32 @fesetenv(ptr)
declare i32 @fesetround(i32)
