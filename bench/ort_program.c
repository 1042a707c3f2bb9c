/* Runs a model on ONNX Runtime's C API, as a user's program would, on one thread.
 *
 *   ort_program MODEL OUTPUT SECONDS [INPUT TYPE SHAPE FILE]...
 *
 * TYPE is ONNX's number, SHAPE is like 1x3x224x224 and FILE holds raw elements. The elements of the
 * output go to stdout. If SECONDS is above 0, it first keeps running for that long, into an output
 * that is already allocated, and prints a line with the seconds of a run in the fastest batch. */
#include <math.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_INPUTS = 8, MAX_RANK = 8, FIXED_WORDS = 4, WORDS_PER_INPUT = 4 };

/* Shorter runs are timed in batches, or reading the clock would show in the result. */
#define SHORTEST_BATCH 20e-6

static const OrtApi* ort;

static void fail(const char* message) {
  fprintf(stderr, "ort_program: %s\n", message);
  exit(1);
}

static void check(OrtStatus* status) {
  if (status) fail(ort->GetErrorMessage(status));
}

static void* elements(OrtValue* tensor, size_t* bytes) {
  void* data;
  check(ort->GetTensorMutableData(tensor, &data));
  check(ort->GetTensorSizeInBytes(tensor, bytes));
  return data;
}

static OrtValue* read_tensor(const char* type, char* shape_text, const char* path) {
  int64_t shape[MAX_RANK];
  size_t rank = 0;
  while (*shape_text && rank < MAX_RANK) {
    shape[rank++] = strtol(shape_text, &shape_text, 10);
    if (*shape_text) shape_text++;
  }
  OrtAllocator* allocator;
  OrtValue* tensor;
  check(ort->GetAllocatorWithDefaultOptions(&allocator));
  check(ort->CreateTensorAsOrtValue(allocator, shape, rank, atoi(type), &tensor));

  size_t bytes;
  void* data = elements(tensor, &bytes);
  FILE* file = fopen(path, "rb");
  if (!file || fread(data, 1, bytes, file) != bytes) fail("cannot read an input");
  fclose(file);
  return tensor;
}

static OrtSession* open_session(const char* model) {
  OrtEnv* environment;
  OrtSessionOptions* options;
  OrtSession* session;
  check(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "ort_program", &environment));
  check(ort->CreateSessionOptions(&options));
  check(ort->SetIntraOpNumThreads(options, 1));
  check(ort->SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL));
  check(ort->CreateSession(environment, model, options, &session));
  return session;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char** argv) {
  const int count = (argc - FIXED_WORDS) / WORDS_PER_INPUT;
  if (count < 1 || count > MAX_INPUTS)
    fail("expected MODEL OUTPUT SECONDS [INPUT TYPE SHAPE FILE]...");
  ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  if (!ort) fail("the library is older than the header");
  OrtSession* session = open_session(argv[1]);

  const char* names[MAX_INPUTS];
  const OrtValue* inputs[MAX_INPUTS];
  for (int i = 0; i < count; i++) {
    char** words = argv + FIXED_WORDS + i * WORDS_PER_INPUT;
    names[i] = words[0];
    inputs[i] = read_tensor(words[1], words[2], words[3]);
  }
  const char* output_name = argv[2];
  OrtValue* output = NULL;
  check(ort->Run(session, NULL, names, inputs, count, &output_name, 1, &output));

  const double seconds = strtod(argv[3], NULL);
  if (seconds > 0) {
    double least = HUGE_VAL;
    int batch = 1;
    for (const double end = now() + seconds; now() < end;) {
      const double start = now();
      for (int run = 0; run < batch; run++) {
        check(ort->Run(session, NULL, names, inputs, count, &output_name, 1, &output));
      }
      const double taken = now() - start;
      if (taken / batch < least) least = taken / batch;
      if (taken < SHORTEST_BATCH) batch *= 2;
    }
    printf("%g\n", least);
  }

  size_t bytes;
  const void* data = elements(output, &bytes);
  return fwrite(data, 1, bytes, stdout) != bytes || fflush(stdout) != 0;
}
