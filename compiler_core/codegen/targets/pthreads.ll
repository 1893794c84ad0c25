; Waiting, for the host's threads and the cpu device's.

; How often a thread looks for what it awaits before it sleeps, how many waits are to go without that, and
; how many will after the next that fails. Whoever knows that each thread has a core may raise the first from 0.
%Patience = type { i32, i16, i16 }

; Room for a pthread mutex and a condition, then the threads waiting and the round.
%barrier = type { [16 x i64], [15 x i64], %Patience, i32, i32 }

declare i32 @pthread_mutex_init(ptr, ptr)
declare i32 @pthread_mutex_lock(ptr)
declare i32 @pthread_mutex_unlock(ptr)
declare i32 @pthread_cond_init(ptr, ptr)
declare i32 @pthread_cond_wait(ptr, ptr)
declare i32 @pthread_cond_broadcast(ptr)
declare i32 @sched_yield()

define i32 @__omp_lsp_cpu_prepare_barrier(ptr %barrier) {
  store [33 x i64] zeroinitializer, ptr %barrier
  %condition = getelementptr %barrier, ptr %barrier, i32 0, i32 1
  %first = call i32 @pthread_mutex_init(ptr %barrier, ptr null)
  %second = call i32 @pthread_cond_init(ptr %condition, ptr null)
  %status = or i32 %first, %second
  ret i32 %status
}

; Waits a moment for a word to be equal to a value, or not to be. Says whether it came to that.
; On a busy machine that only keeps the other thread from its core, so failures make it rarer.
; It does not yield, since that gives a whole time slice away.
define i1 @__omp_lsp_spin(ptr %patience, ptr %word, i32 %value, i1 %wants.equal) noinline {
entry:
  %pause.at = getelementptr %Patience, ptr %patience, i32 0, i32 1
  %penalty.at = getelementptr %Patience, ptr %patience, i32 0, i32 2
  %spins = load i32, ptr %patience
  %pause = load atomic i16, ptr %pause.at monotonic, align 2
  %penalty = load atomic i16, ptr %penalty.at monotonic, align 2
  %is.paused = icmp ne i16 %pause, 0
  br i1 %is.paused, label %skip, label %look
skip:
  %shorter = sub i16 %pause, 1
  store atomic i16 %shorter, ptr %pause.at monotonic, align 2
  ret i1 false
look:
  %left = phi i32 [ %spins, %entry ], [ %fewer, %again ]
  %seen = load atomic i32, ptr %word acquire, align 4
  %is.equal = icmp eq i32 %seen, %value
  %is.met = icmp eq i1 %is.equal, %wants.equal
  br i1 %is.met, label %met, label %again
again:
  %fewer = sub i32 %left, 1
  %is.tired = icmp eq i32 %left, 0
  br i1 %is.tired, label %failed, label %look
met:
  %milder = lshr i16 %penalty, 1
  store atomic i16 %milder, ptr %penalty.at monotonic, align 2
  ret i1 true
failed:
  %doubled = shl i16 %penalty, 1
  %odd = or i16 %doubled, 1
  %harsher = and i16 %odd, 127
  store atomic i16 %penalty, ptr %pause.at monotonic, align 2
  store atomic i16 %harsher, ptr %penalty.at monotonic, align 2
  ret i1 false
}

define void @__omp_lsp_wait_at(ptr %barrier, i32 %count) noinline {
entry:
  %condition = getelementptr %barrier, ptr %barrier, i32 0, i32 1
  %patience = getelementptr %barrier, ptr %barrier, i32 0, i32 2
  %waiting.at = getelementptr %barrier, ptr %barrier, i32 0, i32 3
  %round.at = getelementptr %barrier, ptr %barrier, i32 0, i32 4
  %round = load atomic i32, ptr %round.at monotonic, align 4
  %before = atomicrmw add ptr %waiting.at, i32 1 acq_rel
  %waiting = add i32 %before, 1
  %last = icmp eq i32 %waiting, %count
  br i1 %last, label %release, label %spin
release:
  %next = add i32 %round, 1
  store atomic i32 0, ptr %waiting.at monotonic, align 4
  call i32 @pthread_mutex_lock(ptr %barrier)
  store atomic i32 %next, ptr %round.at release, align 4
  call i32 @pthread_cond_broadcast(ptr %condition)
  br label %unlock
spin:
  %is.over = call i1 @__omp_lsp_spin(ptr %patience, ptr %round.at, i32 %round, i1 false)
  br i1 %is.over, label %done, label %lock
lock:
  call i32 @pthread_mutex_lock(ptr %barrier)
  br label %look
look:
  %now = load atomic i32, ptr %round.at acquire, align 4
  %same = icmp eq i32 %now, %round
  br i1 %same, label %wait, label %unlock
wait:
  call i32 @pthread_cond_wait(ptr %condition, ptr %barrier)
  br label %look
unlock:
  call i32 @pthread_mutex_unlock(ptr %barrier)
  br label %done
done:
  ret void
}

define void @__omp_lsp_pause() alwaysinline {
  call i32 @sched_yield()
  ret void
}

define void @__omp_lsp_fence() alwaysinline {
  fence seq_cst
  ret void
}
