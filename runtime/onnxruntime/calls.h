/* The calls of ONNX Runtime's C API that the library implements, under their own names. */
#ifndef ORT_CALLS_H
#define ORT_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stands for each of the API's enumerations that have no negative member. The others are an int. */
typedef unsigned ort_enum;

typedef void (*ort_logger)(void* argument, ort_enum severity, const char* category,
                           const char* log_id, const char* location, const char* message);

typedef struct OrtAllocator OrtAllocator;
typedef struct OrtArenaCfg OrtArenaCfg;
typedef struct OrtEnv OrtEnv;
typedef struct OrtIoBinding OrtIoBinding;
typedef struct OrtKeyValuePairs OrtKeyValuePairs;
typedef struct OrtMapTypeInfo OrtMapTypeInfo;
typedef struct OrtMemoryInfo OrtMemoryInfo;
typedef struct OrtModelMetadata OrtModelMetadata;
typedef struct OrtOptionalTypeInfo OrtOptionalTypeInfo;
typedef struct OrtPrepackedWeightsContainer OrtPrepackedWeightsContainer;
typedef struct OrtRunOptions OrtRunOptions;
typedef struct OrtSequenceTypeInfo OrtSequenceTypeInfo;
typedef struct OrtSession OrtSession;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtStatus OrtStatus;
typedef struct OrtTensorTypeAndShapeInfo OrtTensorTypeAndShapeInfo;
typedef struct OrtThreadingOptions OrtThreadingOptions;
typedef struct OrtTypeInfo OrtTypeInfo;
typedef struct OrtValue OrtValue;

/* status.c */
OrtStatus* ort_CreateStatus(ort_enum code, const char* message);
ort_enum ort_GetErrorCode(const OrtStatus* status);
const char* ort_GetErrorMessage(const OrtStatus* status);
void ort_ReleaseStatus(OrtStatus* status);

/* environment.c */
OrtStatus* ort_CreateEnvWithCustomLoggerAndGlobalThreadPools(ort_logger logger, void* argument,
                                                             ort_enum level, const char* log_id,
                                                             const OrtThreadingOptions* threading,
                                                             OrtEnv** out);
OrtStatus* ort_CreateEnv(ort_enum level, const char* log_id, OrtEnv** out);
OrtStatus* ort_CreateEnvWithCustomLogger(ort_logger logger, void* argument, ort_enum level,
                                         const char* log_id, OrtEnv** out);
OrtStatus* ort_CreateEnvWithGlobalThreadPools(ort_enum level, const char* log_id,
                                              const OrtThreadingOptions* threading, OrtEnv** out);
OrtStatus* ort_UpdateEnvWithCustomLogLevel(OrtEnv* env, ort_enum level);
void ort_ReleaseEnv(OrtEnv* env);
OrtStatus* ort_CreateThreadingOptions(OrtThreadingOptions** out);
OrtStatus* ort_SetGlobalIntraOpNumThreads(OrtThreadingOptions* threading, int threads);
OrtStatus* ort_SetGlobalDenormalAsZero(OrtThreadingOptions* threading);
void ort_ReleaseThreadingOptions(OrtThreadingOptions* threading);
OrtStatus* ort_GetAvailableProviders(char*** names, int* count);
const char* ort_GetBuildInfoString(void);

/* settings.c */
OrtStatus* ort_CreateSessionOptions(OrtSessionOptions** out);
OrtStatus* ort_CloneSessionOptions(const OrtSessionOptions* options, OrtSessionOptions** out);
void ort_ReleaseSessionOptions(OrtSessionOptions* options);
OrtStatus* ort_SetIntraOpNumThreads(OrtSessionOptions* options, int threads);
OrtStatus* ort_DisablePerSessionThreads(OrtSessionOptions* options);
OrtStatus* ort_AddFreeDimensionOverrideByName(OrtSessionOptions* options, const char* name,
                                              int64_t size);
OrtStatus* ort_AddSessionConfigEntry(OrtSessionOptions* options, const char* key,
                                     const char* value);
OrtStatus* ort_HasSessionConfigEntry(const OrtSessionOptions* options, const char* key, int* out);
OrtStatus* ort_GetSessionConfigEntry(const OrtSessionOptions* options, const char* key,
                                     char* buffer, size_t* bytes);
OrtStatus* ort_SessionOptionsAppendExecutionProvider(OrtSessionOptions* options, const char* name,
                                                     const char* const* keys,
                                                     const char* const* values, size_t count);
OrtStatus* ort_CreateRunOptions(OrtRunOptions** out);
void ort_ReleaseRunOptions(OrtRunOptions* options);
OrtStatus* ort_RunOptionsSetRunLogVerbosityLevel(OrtRunOptions* options, int level);
OrtStatus* ort_RunOptionsGetRunLogVerbosityLevel(const OrtRunOptions* options, int* out);
OrtStatus* ort_RunOptionsSetRunLogSeverityLevel(OrtRunOptions* options, int level);
OrtStatus* ort_RunOptionsGetRunLogSeverityLevel(const OrtRunOptions* options, int* out);
OrtStatus* ort_RunOptionsSetRunTag(OrtRunOptions* options, const char* tag);
OrtStatus* ort_RunOptionsGetRunTag(const OrtRunOptions* options, const char** out);
OrtStatus* ort_RunOptionsSetTerminate(OrtRunOptions* options);
OrtStatus* ort_RunOptionsUnsetTerminate(OrtRunOptions* options);
OrtStatus* ort_AddRunConfigEntry(OrtRunOptions* options, const char* key, const char* value);
const char* ort_GetRunConfigEntry(const OrtRunOptions* options, const char* key);

/* pairs.c */
void ort_CreateKeyValuePairs(OrtKeyValuePairs** out);
void ort_AddKeyValuePair(OrtKeyValuePairs* pairs, const char* key, const char* value);
const char* ort_GetKeyValue(const OrtKeyValuePairs* pairs, const char* key);
void ort_GetKeyValuePairs(const OrtKeyValuePairs* pairs, const char* const** keys,
                          const char* const** values, size_t* count);
void ort_RemoveKeyValuePair(OrtKeyValuePairs* pairs, const char* key);
void ort_ReleaseKeyValuePairs(OrtKeyValuePairs* pairs);

/* allocators.c */
OrtStatus* ort_GetAllocatorWithDefaultOptions(OrtAllocator** out);
OrtStatus* ort_CreateAllocator(const OrtSession* session, const OrtMemoryInfo* info,
                               OrtAllocator** out);
OrtStatus* ort_AllocatorAlloc(OrtAllocator* allocator, size_t bytes, void** out);
OrtStatus* ort_AllocatorFree(OrtAllocator* allocator, void* memory);
OrtStatus* ort_AllocatorGetInfo(const OrtAllocator* allocator, const OrtMemoryInfo** out);
OrtStatus* ort_CreateMemoryInfo(const char* name, int allocator_type, int id, int memory_type,
                                OrtMemoryInfo** out);
OrtStatus* ort_CreateCpuMemoryInfo(int allocator_type, int memory_type, OrtMemoryInfo** out);
void ort_ReleaseMemoryInfo(OrtMemoryInfo* info);
OrtStatus* ort_CompareMemoryInfo(const OrtMemoryInfo* a, const OrtMemoryInfo* b, int* out);
OrtStatus* ort_MemoryInfoGetName(const OrtMemoryInfo* info, const char** out);
OrtStatus* ort_MemoryInfoGetId(const OrtMemoryInfo* info, int* out);
OrtStatus* ort_MemoryInfoGetMemType(const OrtMemoryInfo* info, int* out);
OrtStatus* ort_MemoryInfoGetType(const OrtMemoryInfo* info, int* out);
void ort_MemoryInfoGetDeviceType(const OrtMemoryInfo* info, ort_enum* out);
OrtStatus* ort_CreateArenaCfg(size_t limit, int strategy, int first_chunk, int dead_bytes,
                              OrtArenaCfg** out);
OrtStatus* ort_CreateArenaCfgV2(const char* const* keys, const size_t* values, size_t count,
                                OrtArenaCfg** out);
OrtStatus* ort_CreatePrepackedWeightsContainer(OrtPrepackedWeightsContainer** out);

/* sessions.c */
OrtStatus* ort_CreateSession(const OrtEnv* env, const char* path, const OrtSessionOptions* options,
                             OrtSession** out);
OrtStatus* ort_CreateSessionFromArray(const OrtEnv* env, const void* data, size_t bytes,
                                      const OrtSessionOptions* options, OrtSession** out);
OrtStatus* ort_CreateSessionWithPrepackedWeightsContainer(const OrtEnv* env, const char* path,
                                                          const OrtSessionOptions* options,
                                                          OrtPrepackedWeightsContainer* weights,
                                                          OrtSession** out);
OrtStatus* ort_CreateSessionFromArrayWithPrepackedWeightsContainer(
    const OrtEnv* env, const void* data, size_t bytes, const OrtSessionOptions* options,
    OrtPrepackedWeightsContainer* weights, OrtSession** out);
void ort_ReleaseSession(OrtSession* session);
OrtStatus* ort_SessionGetInputCount(const OrtSession* session, size_t* out);
OrtStatus* ort_SessionGetOutputCount(const OrtSession* session, size_t* out);
OrtStatus* ort_SessionGetOverridableInitializerCount(const OrtSession* session, size_t* out);
OrtStatus* ort_SessionGetInputName(const OrtSession* session, size_t index, OrtAllocator* allocator,
                                   char** out);
OrtStatus* ort_SessionGetOutputName(const OrtSession* session, size_t index,
                                    OrtAllocator* allocator, char** out);
OrtStatus* ort_SessionGetInputTypeInfo(const OrtSession* session, size_t index, OrtTypeInfo** out);
OrtStatus* ort_SessionGetOutputTypeInfo(const OrtSession* session, size_t index, OrtTypeInfo** out);
OrtStatus* ort_SessionGetMemoryInfoForInputs(const OrtSession* session, const OrtMemoryInfo** out,
                                             size_t count);
OrtStatus* ort_SessionGetMemoryInfoForOutputs(const OrtSession* session, const OrtMemoryInfo** out,
                                              size_t count);

/* metadata.c */
OrtStatus* ort_SessionGetModelMetadata(const OrtSession* session, OrtModelMetadata** out);
OrtStatus* ort_ModelMetadataGetProducerName(const OrtModelMetadata* metadata,
                                            OrtAllocator* allocator, char** out);
OrtStatus* ort_ModelMetadataGetGraphName(const OrtModelMetadata* metadata, OrtAllocator* allocator,
                                         char** out);
OrtStatus* ort_ModelMetadataGetGraphDescription(const OrtModelMetadata* metadata,
                                                OrtAllocator* allocator, char** out);
OrtStatus* ort_ModelMetadataGetDomain(const OrtModelMetadata* metadata, OrtAllocator* allocator,
                                      char** out);
OrtStatus* ort_ModelMetadataGetDescription(const OrtModelMetadata* metadata,
                                           OrtAllocator* allocator, char** out);
OrtStatus* ort_ModelMetadataGetVersion(const OrtModelMetadata* metadata, int64_t* out);
OrtStatus* ort_ModelMetadataLookupCustomMetadataMap(const OrtModelMetadata* metadata,
                                                    OrtAllocator* allocator, const char* key,
                                                    char** out);
OrtStatus* ort_ModelMetadataGetCustomMetadataMapKeys(const OrtModelMetadata* metadata,
                                                     OrtAllocator* allocator, char*** out,
                                                     int64_t* count);

/* types.c */
void ort_ReleaseTypeInfo(OrtTypeInfo* type);
OrtStatus* ort_GetOnnxTypeFromTypeInfo(const OrtTypeInfo* type, ort_enum* out);
OrtStatus* ort_CastTypeInfoToTensorInfo(const OrtTypeInfo* type,
                                        const OrtTensorTypeAndShapeInfo** out);
OrtStatus* ort_CastTypeInfoToSequenceTypeInfo(const OrtTypeInfo* type,
                                              const OrtSequenceTypeInfo** out);
OrtStatus* ort_CastTypeInfoToMapTypeInfo(const OrtTypeInfo* type, const OrtMapTypeInfo** out);
OrtStatus* ort_CastTypeInfoToOptionalTypeInfo(const OrtTypeInfo* type,
                                              const OrtOptionalTypeInfo** out);
OrtStatus* ort_GetSequenceElementType(const OrtSequenceTypeInfo* sequence, OrtTypeInfo** out);
OrtStatus* ort_GetOptionalContainedTypeInfo(const OrtOptionalTypeInfo* optional, OrtTypeInfo** out);
OrtStatus* ort_GetMapValueType(const OrtMapTypeInfo* map, OrtTypeInfo** out);
OrtStatus* ort_GetMapKeyType(const OrtMapTypeInfo* map, ort_enum* out);
OrtStatus* ort_CreateTensorTypeAndShapeInfo(OrtTensorTypeAndShapeInfo** out);
void ort_ReleaseTensorTypeAndShapeInfo(OrtTensorTypeAndShapeInfo* info);
OrtStatus* ort_SetTensorElementType(OrtTensorTypeAndShapeInfo* info, ort_enum type);
OrtStatus* ort_SetDimensions(OrtTensorTypeAndShapeInfo* info, const int64_t* shape, size_t rank);
OrtStatus* ort_GetTensorElementType(const OrtTensorTypeAndShapeInfo* info, ort_enum* out);
bool ort_TensorTypeAndShape_HasShape(const OrtTensorTypeAndShapeInfo* info);
OrtStatus* ort_GetDimensionsCount(const OrtTensorTypeAndShapeInfo* info, size_t* out);
OrtStatus* ort_GetDimensions(const OrtTensorTypeAndShapeInfo* info, int64_t* shape, size_t room);
OrtStatus* ort_GetSymbolicDimensions(const OrtTensorTypeAndShapeInfo* info, const char** labels,
                                     size_t room);
OrtStatus* ort_GetTensorShapeElementCount(const OrtTensorTypeAndShapeInfo* info, size_t* out);

/* values.c */
void ort_ReleaseValue(OrtValue* value);
OrtStatus* ort_CreateTensorAsOrtValue(OrtAllocator* allocator, const int64_t* shape, size_t rank,
                                      ort_enum type, OrtValue** out);
OrtStatus* ort_CreateTensorWithDataAsOrtValue(const OrtMemoryInfo* memory, void* data, size_t bytes,
                                              const int64_t* shape, size_t rank, ort_enum type,
                                              OrtValue** out);
OrtStatus* ort_CreateTensorWithDataAndDeleterAsOrtValue(OrtAllocator* owner, void* data,
                                                        size_t bytes, const int64_t* shape,
                                                        size_t rank, ort_enum type, OrtValue** out);
OrtStatus* ort_CreateValue(const OrtValue* const* items, size_t count, ort_enum kind,
                           OrtValue** out);

/* reading.c */
OrtStatus* ort_IsTensor(const OrtValue* value, int* out);
OrtStatus* ort_IsSparseTensor(const OrtValue* value, int* out);
OrtStatus* ort_HasValue(const OrtValue* value, int* out);
OrtStatus* ort_GetValueType(const OrtValue* value, ort_enum* out);
OrtStatus* ort_GetTypeInfo(const OrtValue* value, OrtTypeInfo** out);
OrtStatus* ort_GetTensorTypeAndShape(const OrtValue* value, OrtTensorTypeAndShapeInfo** out);
OrtStatus* ort_GetTensorElementTypeAndShapeDataReference(const OrtValue* value, ort_enum* type,
                                                         const int64_t** shape, size_t* rank);
OrtStatus* ort_GetTensorMutableData(OrtValue* value, void** out);
OrtStatus* ort_GetTensorData(const OrtValue* value, const void** out);
OrtStatus* ort_GetTensorSizeInBytes(const OrtValue* value, size_t* out);
OrtStatus* ort_GetTensorMemoryInfo(const OrtValue* value, const OrtMemoryInfo** out);
OrtStatus* ort_TensorAt(OrtValue* value, const int64_t* position, size_t rank, void** out);
OrtStatus* ort_GetValueCount(const OrtValue* value, size_t* out);
OrtStatus* ort_GetValue(const OrtValue* value, int index, OrtAllocator* allocator, OrtValue** out);
OrtStatus* ort_GetStringTensorElementLength(const OrtValue* value, size_t index, size_t* out);
OrtStatus* ort_GetStringTensorElement(const OrtValue* value, size_t room, size_t index,
                                      void* buffer);
OrtStatus* ort_GetStringTensorDataLength(const OrtValue* value, size_t* out);
OrtStatus* ort_GetStringTensorContent(const OrtValue* value, void* buffer, size_t room,
                                      size_t* offsets, size_t offset_count);

/* run.c */
OrtStatus* ort_Run(OrtSession* session, const OrtRunOptions* options,
                   const char* const* input_names, const OrtValue* const* inputs,
                   size_t input_count, const char* const* output_names, size_t output_count,
                   OrtValue** outputs);

/* binding.c */
OrtStatus* ort_CreateIoBinding(OrtSession* session, OrtIoBinding** out);
void ort_ReleaseIoBinding(OrtIoBinding* binding);
OrtStatus* ort_BindInput(OrtIoBinding* binding, const char* name, const OrtValue* value);
OrtStatus* ort_BindOutput(OrtIoBinding* binding, const char* name, const OrtValue* value);
OrtStatus* ort_BindOutputToDevice(OrtIoBinding* binding, const char* name,
                                  const OrtMemoryInfo* memory);
void ort_ClearBoundInputs(OrtIoBinding* binding);
void ort_ClearBoundOutputs(OrtIoBinding* binding);
OrtStatus* ort_RunWithBinding(OrtSession* session, const OrtRunOptions* options,
                              const OrtIoBinding* binding);
OrtStatus* ort_GetBoundOutputNames(const OrtIoBinding* binding, OrtAllocator* allocator,
                                   char** names, size_t** lengths, size_t* count);
OrtStatus* ort_GetBoundOutputValues(const OrtIoBinding* binding, OrtAllocator* allocator,
                                    OrtValue*** values, size_t* count);

#endif
