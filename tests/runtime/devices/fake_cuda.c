/* Stands in for libcuda.so.1. It runs the kernels of the library in $FAKE_CUDA_KERNELS, which was built for
   `cpu`, with one thread a team. It fails a call that NVIDIA's driver would fail, or would block in. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201, NOT_FOUND = 500, NOT_READY = 600 };
enum { MOST_ARGUMENTS = 32, PROCESSORS = 2, THREADS_ON_EACH = 2048, MEMORY = 1 << 28 };
enum { STACK = 0, HEAP = 2, ERROR_LOG = 5, INVALID_PTX = 218 };
#define REQUIRE(condition, status) if (!(condition)) return status
#define IN_CONTEXT REQUIRE(current == &library, INVALID_CONTEXT)
#define WHILE_IDLE IN_CONTEXT; REQUIRE(!running, NOT_READY)

typedef struct { void (*code)(); int count; } Function;

static __thread void *current;
static void *library;
static char *ptx;
static size_t limits[] = {[STACK] = 1024, [HEAP] = 8 << 20};
static pthread_t worker;
static _Atomic int running;
static struct { Function *function; int teams; uint64_t words[MOST_ARGUMENTS]; } launch;

static void *run(void *unused) {
  static _Alignas(16) char state[16], memory[1 << 16];
  for (int team = 0; team < launch.teams; team++) {
    struct { int numbers[5]; void *pointers[5]; } thread = {{0, 1, team, launch.teams, 1}, {state, memory}};
    ((int (*)(void *))dlsym(library, "__omp_lsp_cpu_enter"))(&thread);
#define FOUR(at) launch.words[at], launch.words[at + 1], launch.words[at + 2], launch.words[at + 3]
    launch.function->code(FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28));
  }
  running = 0;
  return unused;
}

int cuInit(unsigned flags) { return 0; }
int cuDeviceGet(int *device, int number) { return *device = 0; }
int cuDeviceGetName(char *name, int size, int device) { return strcpy(name, "Fake"), 0; }
int cuGetErrorString(int status, const char **text) { return *text = "refused", 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &library, 0; }
int cuCtxSetCurrent(void *context) { return current = context, 0; }
int cuMemGetInfo(size_t *free, size_t *total) { IN_CONTEXT; return *free = *total = MEMORY, 0; }
int cuCtxGetLimit(size_t *size, int limit) { IN_CONTEXT; return *size = limits[limit], 0; }

int cuCtxSetLimit(int limit, size_t size) {
  IN_CONTEXT;
  REQUIRE(limit != STACK || size * PROCESSORS * THREADS_ON_EACH <= MEMORY, OUT_OF_MEMORY);
  if (getenv("FAKE_CUDA_SHOW_LIMITS")) fprintf(stderr, "%s: %zu\n", limit == STACK ? "stack" : "heap", size);
  return limits[limit] = size, 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  enum { MULTIPROCESSOR_COUNT = 16, MAX_THREADS_PER_MULTIPROCESSOR = 39, COMPUTE_CAPABILITY_MAJOR = 75 };
  *value = attribute == MULTIPROCESSOR_COUNT ? PROCESSORS : attribute == COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
  if (attribute == MAX_THREADS_PER_MULTIPROCESSOR) *value = THREADS_ON_EACH;
  return 0;
}

int cuModuleLoadDataEx(void **module, const char *image, unsigned count, int *options, void **values) {
  IN_CONTEXT;
  if (getenv("FAKE_CUDA_REJECTS")) { /* At the kernel's last line. */
    int line = 1;
    for (const char *at = image; at < strstr(strstr(image, ".entry"), "\n}"); at++) line += *at == '\n';
    REQUIRE(count == 2 && options[0] == ERROR_LOG && options[1] == ERROR_LOG + 1, INVALID_VALUE);
    return snprintf(values[0], (size_t)values[1], "ptxas application ptx input, line %d; error", line), INVALID_PTX;
  }
  REQUIRE(strstr(ptx = strdup(image), ".target sm_90"), INVALID_VALUE);
  REQUIRE(*module = library = dlopen(getenv("FAKE_CUDA_KERNELS"), RTLD_NOW), NOT_FOUND);
  return ((int (*)(void))dlsym(library, "__omp_lsp_cpu_open"))();
}

int cuModuleGetGlobal(void **address, size_t *size, void *module, const char *name) {
  IN_CONTEXT;
  if (!strcmp(name, "__omp_lsp_shortfall")) return *address = malloc(8), 0; /* `cpu` builds have none. */
  REQUIRE(strstr(ptx, name) && (*address = dlsym(module, name)), NOT_FOUND);
  return 0;
}

int cuModuleGetFunction(Function **function, void *module, const char *name) {
  char head[512], *at;
  IN_CONTEXT;
  snprintf(head, sizeof head, ".entry %s(", name);
  REQUIRE(at = strstr(ptx, head), NOT_FOUND);
  *(*function = malloc(sizeof(Function))) = (Function){dlsym(module, name), 1};
  for (; *at != ')'; at++) (*function)->count += *at == ',';
  return (*function)->count <= MOST_ARGUMENTS ? 0 : INVALID_VALUE;
}

int cuFuncGetAttribute(int *value, int attribute, Function *function) { return *value = attribute ? 0 : 1024, 0; }

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *teams, Function *function, int threads, size_t shared) {
  IN_CONTEXT;
  return *teams = threads > 64 ? 2048 / threads : 32, 0;
}

int cuLaunchKernel(Function *function, unsigned teams, unsigned teams_y, unsigned teams_z, unsigned threads,
                   unsigned threads_y, unsigned threads_z, unsigned shared, void *stream, uint64_t **given,
                   void **extra) {
  WHILE_IDLE;
  REQUIRE(teams && threads && threads <= 1024 && teams_y * teams_z * threads_y * threads_z == 1, INVALID_VALUE);
  REQUIRE(!extra, INVALID_VALUE);
  launch.function = function, launch.teams = teams, running = 1;
  for (int at = 0; at < function->count; at++) launch.words[at] = *given[at];
  if (getenv("CUDA_LAUNCH_BLOCKING")) return worker = 0, run(0), 0;
  return pthread_create(&worker, 0, run, 0);
}

int cuCtxSynchronize(void) {
  IN_CONTEXT;
  if (worker) pthread_join(worker, 0);
  return worker = 0;
}

int cuMemAlloc(void **address, size_t size) {
  WHILE_IDLE;
  REQUIRE(size, INVALID_VALUE);
  return posix_memalign(address, 256, size) ? OUT_OF_MEMORY : 0;
}

int cuMemHostAlloc(void **address, size_t size, unsigned flags) { return cuMemAlloc(address, size); }
int cuMemFree(void *address) { WHILE_IDLE; return free(address), 0; }
int cuMemsetD32(unsigned *to, unsigned word, size_t count) { WHILE_IDLE; while (count--) *to++ = word; return 0; }
int cuMemcpyHtoD(void *to, void *from, size_t size) { WHILE_IDLE; return memmove(to, from, size), 0; }
int cuMemcpyDtoH(void *to, void *from, size_t size) { return cuMemcpyHtoD(to, from, size); }
int cuMemcpyDtoD(void *to, void *from, size_t size) { return cuMemcpyHtoD(to, from, size); }

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status) {
  return *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name), 0;
}
