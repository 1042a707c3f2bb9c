/* Prints what the C API says and does, with only the calls of version 10. It runs in the folder of
 * the models. */
#include "checks.h"

static OrtEnv* env;
static OrtAllocator* allocator;

static void print_text(const char* title, char* text) {
  printf("%s: %s\n", title, text != NULL ? text : "(null)");
  if (text != NULL) allocator->Free(allocator, text);
}

static void print_shape(const OrtTensorTypeAndShapeInfo* info) {
  ONNXTensorElementDataType type;
  size_t rank;
  int64_t shape[4];
  const char* labels[4];
  MUST(GetTensorElementType(info, &type));
  MUST(GetDimensionsCount(info, &rank));
  MUST(GetDimensions(info, shape, rank));
  MUST(GetSymbolicDimensions(info, labels, rank));
  printf("  type %d, shape", type);
  for (size_t axis = 0; axis < rank; ++axis)
    printf(" %lld%s", (long long)shape[axis], labels[axis]);
  printf("\n");
}

static void print_type(OrtTypeInfo* type) {
  const OrtTensorTypeAndShapeInfo* info;
  MUST(CastTypeInfoToTensorInfo(type, &info));
  print_shape(info);
  api->ReleaseTypeInfo(type);
}

static void print_and_release(OrtValue* value) {
  OrtTensorTypeAndShapeInfo* info;
  ONNXTensorElementDataType type;
  size_t count;
  void* data;
  MUST(GetTensorTypeAndShape(value, &info));
  MUST(GetTensorElementType(info, &type));
  MUST(GetTensorShapeElementCount(info, &count));
  MUST(GetTensorMutableData(value, &data));
  print_shape(info);
  for (size_t i = 0; i < count; ++i) {
    printf(" %g", type == FLOAT ? ((float*)data)[i] : (double)((int64_t*)data)[i]);
  }
  printf("\n");
  api->ReleaseTensorTypeAndShapeInfo(info);
  api->ReleaseValue(value);
}

static void print_ports(const OrtSession* session) {
  size_t count;
  char* name;
  OrtTypeInfo* type;
  MUST(SessionGetInputCount(session, &count));
  for (size_t i = 0; i < count; ++i) {
    MUST(SessionGetInputName(session, i, allocator, &name));
    MUST(SessionGetInputTypeInfo(session, i, &type));
    print_text("input", name);
    print_type(type);
  }
  MUST(SessionGetOutputCount(session, &count));
  for (size_t i = 0; i < count; ++i) {
    MUST(SessionGetOutputName(session, i, allocator, &name));
    MUST(SessionGetOutputTypeInfo(session, i, &type));
    print_text("output", name);
    print_type(type);
  }
  printf("no such port: %d\n", code_of(api->SessionGetInputTypeInfo(session, 9, &type)));
}

static void print_metadata(const OrtSession* session) {
  OrtModelMetadata* metadata;
  char* text;
  char** keys;
  int64_t number;
  MUST(SessionGetModelMetadata(session, &metadata));
  MUST(ModelMetadataGetProducerName(metadata, allocator, &text));
  print_text("producer", text);
  MUST(ModelMetadataGetGraphName(metadata, allocator, &text));
  print_text("graph", text);
  MUST(ModelMetadataGetGraphDescription(metadata, allocator, &text));
  print_text("about the graph", text);
  MUST(ModelMetadataGetDomain(metadata, allocator, &text));
  print_text("domain", text);
  MUST(ModelMetadataGetDescription(metadata, allocator, &text));
  print_text("about", text);
  MUST(ModelMetadataGetVersion(metadata, &number));
  printf("version: %lld\n", (long long)number);
  MUST(ModelMetadataLookupCustomMetadataMap(metadata, allocator, "absent", &text));
  print_text("absent", text);
  MUST(ModelMetadataGetCustomMetadataMapKeys(metadata, allocator, &keys, &number));
  for (int64_t i = 0; i < number; ++i) {
    MUST(ModelMetadataLookupCustomMetadataMap(metadata, allocator, keys[i], &text));
    print_text(keys[i], text);
    MUST(AllocatorFree(allocator, keys[i]));
  }
  if (keys != NULL) MUST(AllocatorFree(allocator, keys));
  api->ReleaseModelMetadata(metadata);
}

static float x[3][4] = {{1, 2, 3, 4}, {-4, 0, 1, 0}, {0, 8, -2, 1}};
static int64_t ids[] = {3, 0, 4};
static const char* const input_names[] = {"ids", "x"};

static void run_net(OrtSession* session, int64_t batch, const char* const* names, size_t count) {
  OrtValue* inputs[] = {borrow(ids, sizeof ids, (int64_t[]){2}, 1, INT64),
                        borrow(x, sizeof x, (int64_t[]){batch, 4}, 2, FLOAT)};
  OrtValue* outputs[3] = {NULL};
  MUST(Run(session, NULL, input_names, (const OrtValue* const*)inputs, 2, names, count, outputs));
  for (size_t i = 0; i < count; ++i) print_and_release(outputs[i]);
  api->ReleaseValue(inputs[0]);
  api->ReleaseValue(inputs[1]);
}

/* Gives the code. It releases the inputs. */
static int try_run(OrtSession* session, const OrtRunOptions* options, OrtValue* given_ids,
                   OrtValue* given_x, const char* name, OrtValue* output) {
  const OrtValue* inputs[] = {given_ids, given_x};
  OrtValue* result = output;
  const int code =
      code_of(api->Run(session, options, input_names, inputs, given_x ? 2 : 1, &name, 1, &result));
  if (result != output) api->ReleaseValue(result);
  api->ReleaseValue(given_ids);
  api->ReleaseValue(given_x);
  return code;
}

static OrtValue* some_ids(int64_t count) { return borrow(ids, sizeof ids, &count, 1, INT64); }

static OrtValue* some_x(int64_t rows, int64_t columns) {
  return borrow(x, sizeof x, (int64_t[]){rows, columns}, 2, FLOAT);
}

static void fill_given_outputs(OrtSession* session) {
  float y[2][3] = {{0}};
  OrtValue* output = borrow(y, sizeof y, (int64_t[]){2, 3}, 2, FLOAT);
  printf("in place: %d", try_run(session, NULL, some_ids(1), some_x(2, 4), "y", output));
  printf(" %g %g\n", y[0][2], y[1][0]);
  printf("other shape: %d\n", try_run(session, NULL, some_ids(1), some_x(3, 4), "y", output) != 0);
  api->ReleaseValue(output);

  MUST(CreateTensorAsOrtValue(allocator, (int64_t[]){2, 3}, 2, INT64, &output));
  printf("sized by data: %d\n", try_run(session, NULL, some_ids(1), some_x(1, 4), "found", output));
  int64_t* last;
  MUST(TensorAt(output, (int64_t[]){1, 2}, 2, (void**)&last));
  printf("last: %lld\n", (long long)*last);
  print_and_release(output);
}

static void make_mistakes(OrtSession* session) {
  printf("no such output: %d\n", try_run(session, NULL, some_ids(1), some_x(1, 4), "z", NULL));
  printf("wrong size: %d\n", try_run(session, NULL, some_ids(1), some_x(2, 3), "y", NULL));
  printf("wrong type: %d\n", try_run(session, NULL, borrow(x, sizeof x, (int64_t[]){1}, 1, FLOAT),
                                     some_x(1, 4), "y", NULL));
  printf("wrong rank: %d\n", try_run(session, NULL, some_ids(1),
                                     borrow(x, sizeof x, (int64_t[]){4}, 1, FLOAT), "y", NULL));
  /* Releases differ in the code. */
  printf("missing input: %d\n", try_run(session, NULL, some_ids(1), NULL, "y", NULL) != 0);
  printf("bad index: %d\n", try_run(session, NULL, some_ids(3), some_x(1, 4), "rows", NULL));

  OrtRunOptions* options;
  MUST(CreateRunOptions(&options));
  MUST(RunOptionsSetTerminate(options));
  printf("terminated: %d\n", try_run(session, options, some_ids(1), some_x(1, 4), "y", NULL));
  MUST(RunOptionsUnsetTerminate(options));
  printf("resumed: %d\n", try_run(session, options, some_ids(1), some_x(1, 4), "y", NULL));
  api->ReleaseRunOptions(options);

  const OrtMemoryInfo* memory;
  OrtValue* value;
  OrtSession* other;
  MUST(AllocatorGetInfo(allocator, &memory));
  printf("short buffer: %d\n", code_of(api->CreateTensorWithDataAsOrtValue(
                                   memory, x, 15, (int64_t[]){4}, 1, FLOAT, &value)));
  printf("negative size: %d\n", code_of(api->CreateTensorWithDataAsOrtValue(
                                    memory, x, sizeof x, (int64_t[]){-1}, 1, FLOAT, &value)));
  printf("no file: %d\n", code_of(api->CreateSession(env, "absent.onnx", NULL, &other)));
  printf("no model: %d\n", code_of(api->CreateSessionFromArray(env, "hello", 5, NULL, &other)));
}

static OrtSession* load_bytes(const char* path, const OrtSessionOptions* options) {
  static char bytes[1 << 12];
  OrtSession* session;
  FILE* file = fopen(path, "rb");
  if (file == NULL) exit(1);
  MUST(CreateSessionFromArray(env, bytes, fread(bytes, 1, sizeof bytes, file), options, &session));
  fclose(file);
  return session;
}

/* It has external data, and enough work for several threads. */
static void run_wide(const OrtSessionOptions* options) {
  static float data[8][256];
  for (int i = 0; i < 8 * 256; ++i) data[i / 256][i % 256] = (float)(i % 7);
  OrtSession* session;
  OrtValue* input = borrow(data, sizeof data, (int64_t[]){8, 256}, 2, FLOAT);
  OrtValue* output = NULL;
  MUST(CreateSession(env, "./wide.onnx", options, &session));
  print_metadata(session);
  MUST(Run(session, NULL, (const char*[]){"x"}, (const OrtValue* const*)&input, 1,
           (const char*[]){"y"}, 1, &output));
  api->ReleaseSession(session);
  api->ReleaseValue(input);
  print_and_release(output);
}

int main(void) {
  OrtSessionOptions* options;
  OrtSessionOptions* clone;
  OrtSession* session;
  start();
  MUST(CreateEnv(ORT_LOGGING_LEVEL_FATAL, "tour", &env));
  MUST(GetAllocatorWithDefaultOptions(&allocator));
  MUST(CreateSessionOptions(&options));
  MUST(SetIntraOpNumThreads(options, 3));
  MUST(SetSessionGraphOptimizationLevel(options, ORT_ENABLE_BASIC));

  MUST(CreateSession(env, "net.onnx", options, &session));
  print_ports(session);
  print_metadata(session);
  run_net(session, 3, (const char*[]){"found", "y", "rows"}, 3);
  run_net(session, 1, (const char*[]){"rows"}, 1);
  run_net(session, 0, (const char*[]){"y"}, 1);
  fill_given_outputs(session);
  make_mistakes(session);
  run_net(session, 2, (const char*[]){"y"}, 1);
  api->ReleaseSession(session);
  run_wide(options);

  MUST(AddFreeDimensionOverrideByName(options, "batch", 2));
  MUST(CloneSessionOptions(options, &clone));
  api->ReleaseSessionOptions(options);
  session = load_bytes("net.onnx", clone);
  print_ports(session);
  run_net(session, 2, (const char*[]){"y"}, 1);
  printf("overridden: %d\n", try_run(session, NULL, some_ids(1), some_x(3, 4), "y", NULL));
  api->ReleaseSession(session);
  api->ReleaseSessionOptions(clone);
  api->ReleaseEnv(env);
  return 0;
}
