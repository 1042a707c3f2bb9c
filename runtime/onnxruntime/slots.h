/* Every slot of OrtApi up to version 29, as X(place, name), by what the library does with it. */
#ifndef ORT_SLOTS_H
#define ORT_SLOTS_H

enum { ORT_KNOWN_SLOTS = 425 };

/* clang-format off */

/* Those of calls.h. */
#define ORT_IMPLEMENTED_SLOTS(X) \
  X(0, CreateStatus) X(1, GetErrorCode) X(2, GetErrorMessage) X(3, CreateEnv) \
  X(4, CreateEnvWithCustomLogger) X(7, CreateSession) X(8, CreateSessionFromArray) X(9, Run) \
  X(10, CreateSessionOptions) X(12, CloneSessionOptions) X(24, SetIntraOpNumThreads) \
  X(30, SessionGetInputCount) X(31, SessionGetOutputCount) \
  X(32, SessionGetOverridableInitializerCount) X(33, SessionGetInputTypeInfo) \
  X(34, SessionGetOutputTypeInfo) X(36, SessionGetInputName) X(37, SessionGetOutputName) \
  X(39, CreateRunOptions) X(40, RunOptionsSetRunLogVerbosityLevel) \
  X(41, RunOptionsSetRunLogSeverityLevel) X(42, RunOptionsSetRunTag) \
  X(43, RunOptionsGetRunLogVerbosityLevel) X(44, RunOptionsGetRunLogSeverityLevel) \
  X(45, RunOptionsGetRunTag) X(46, RunOptionsSetTerminate) X(47, RunOptionsUnsetTerminate) \
  X(48, CreateTensorAsOrtValue) X(49, CreateTensorWithDataAsOrtValue) X(50, IsTensor) \
  X(51, GetTensorMutableData) X(53, GetStringTensorDataLength) X(54, GetStringTensorContent) \
  X(55, CastTypeInfoToTensorInfo) X(56, GetOnnxTypeFromTypeInfo) \
  X(57, CreateTensorTypeAndShapeInfo) X(58, SetTensorElementType) X(59, SetDimensions) \
  X(60, GetTensorElementType) X(61, GetDimensionsCount) X(62, GetDimensions) \
  X(63, GetSymbolicDimensions) X(64, GetTensorShapeElementCount) X(65, GetTensorTypeAndShape) \
  X(66, GetTypeInfo) X(67, GetValueType) X(68, CreateMemoryInfo) X(69, CreateCpuMemoryInfo) \
  X(70, CompareMemoryInfo) X(71, MemoryInfoGetName) X(72, MemoryInfoGetId) \
  X(73, MemoryInfoGetMemType) X(74, MemoryInfoGetType) X(75, AllocatorAlloc) X(76, AllocatorFree) \
  X(77, AllocatorGetInfo) X(78, GetAllocatorWithDefaultOptions) X(80, GetValue) \
  X(81, GetValueCount) X(82, CreateValue) X(92, ReleaseEnv) X(93, ReleaseStatus) \
  X(94, ReleaseMemoryInfo) X(95, ReleaseSession) X(96, ReleaseValue) X(97, ReleaseRunOptions) \
  X(98, ReleaseTypeInfo) X(99, ReleaseTensorTypeAndShapeInfo) X(100, ReleaseSessionOptions) \
  X(103, CastTypeInfoToMapTypeInfo) X(104, CastTypeInfoToSequenceTypeInfo) X(105, GetMapKeyType) \
  X(106, GetMapValueType) X(107, GetSequenceElementType) X(111, SessionGetModelMetadata) \
  X(112, ModelMetadataGetProducerName) X(113, ModelMetadataGetGraphName) \
  X(114, ModelMetadataGetDomain) X(115, ModelMetadataGetDescription) \
  X(116, ModelMetadataLookupCustomMetadataMap) X(117, ModelMetadataGetVersion) \
  X(119, CreateEnvWithGlobalThreadPools) X(120, DisablePerSessionThreads) \
  X(121, CreateThreadingOptions) X(122, ReleaseThreadingOptions) \
  X(123, ModelMetadataGetCustomMetadataMapKeys) X(124, AddFreeDimensionOverrideByName) \
  X(125, GetAvailableProviders) X(127, GetStringTensorElementLength) \
  X(128, GetStringTensorElement) X(130, AddSessionConfigEntry) X(131, CreateAllocator) \
  X(133, RunWithBinding) X(134, CreateIoBinding) X(135, ReleaseIoBinding) X(136, BindInput) \
  X(137, BindOutput) X(138, BindOutputToDevice) X(139, GetBoundOutputNames) \
  X(140, GetBoundOutputValues) X(141, ClearBoundInputs) X(142, ClearBoundOutputs) X(143, TensorAt) \
  X(147, SetGlobalIntraOpNumThreads) X(151, CreateEnvWithCustomLoggerAndGlobalThreadPools) \
  X(155, SetGlobalDenormalAsZero) X(156, CreateArenaCfg) X(158, ModelMetadataGetGraphDescription) \
  X(164, CreateArenaCfgV2) X(165, AddRunConfigEntry) X(166, CreatePrepackedWeightsContainer) \
  X(168, CreateSessionWithPrepackedWeightsContainer) \
  X(169, CreateSessionFromArrayWithPrepackedWeightsContainer) X(178, IsSparseTensor) \
  X(192, HasValue) X(194, GetTensorMemoryInfo) X(216, SessionOptionsAppendExecutionProvider) \
  X(225, MemoryInfoGetDeviceType) X(226, UpdateEnvWithCustomLogLevel) \
  X(237, HasSessionConfigEntry) X(238, GetSessionConfigEntry) \
  X(250, CastTypeInfoToOptionalTypeInfo) X(251, GetOptionalContainedTypeInfo) \
  X(254, GetBuildInfoString) X(292, CreateTensorWithDataAndDeleterAsOrtValue) \
  X(295, CreateKeyValuePairs) X(296, AddKeyValuePair) X(297, GetKeyValue) X(298, GetKeyValuePairs) \
  X(299, RemoveKeyValuePair) X(300, ReleaseKeyValuePairs) X(318, GetTensorSizeInBytes) \
  X(373, GetRunConfigEntry) X(378, GetTensorData) X(380, SessionGetMemoryInfoForInputs) \
  X(381, SessionGetMemoryInfoForOutputs) X(390, TensorTypeAndShape_HasShape) \
  X(414, GetTensorElementTypeAndShapeDataReference)

/* These succeed and do nothing: they could change only speed, memory or logging. */
#define ORT_IGNORED_SLOTS(X) \
  X(5, EnableTelemetryEvents) X(6, DisableTelemetryEvents) X(13, SetSessionExecutionMode) \
  X(15, DisableProfiling) X(16, EnableMemPattern) X(17, DisableMemPattern) \
  X(18, EnableCpuMemArena) X(19, DisableCpuMemArena) X(20, SetSessionLogId) \
  X(21, SetSessionLogVerbosityLevel) X(22, SetSessionLogSeverityLevel) \
  X(23, SetSessionGraphOptimizationLevel) X(25, SetInterOpNumThreads) \
  X(126, ReleaseAvailableProviders) X(144, CreateAndRegisterAllocator) \
  X(145, SetLanguageProjection) X(148, SetGlobalInterOpNumThreads) X(149, SetGlobalSpinControl) \
  X(202, SynchronizeBoundInputs) X(203, SynchronizeBoundOutputs) \
  X(227, SetGlobalIntraOpThreadAffinity) X(259, CreateAndRegisterAllocatorV2) \
  X(266, SetUserLoggingFunction) X(273, SetDeterministicCompute)

/* These return no status, and give null or zero. Each releases what is static here, asks about an
 * object that cannot be made here, or gives a further API, for which null means that there is none. */
#define ORT_STATUSLESS_SLOTS(X) \
  X(101, ReleaseCustomOpDomain) X(108, ReleaseMapTypeInfo) X(109, ReleaseSequenceTypeInfo) \
  X(118, ReleaseModelMetadata) X(132, ReleaseAllocator) X(157, ReleaseArenaCfg) \
  X(167, ReleasePrepackedWeightsContainer) X(174, ReleaseTensorRTProviderOptions) \
  X(208, ReleaseCUDAProviderOptions) X(212, ReleaseOpAttr) X(215, ReleaseOp) \
  X(218, ReleaseKernelInfo) X(219, GetTrainingApi) X(224, ReleaseCANNProviderOptions) \
  X(243, ReleaseDnnlProviderOptions) X(258, ReleaseROCMProviderOptions) X(282, ReleaseLoraAdapter) \
  X(285, ReleaseValueInfo) X(286, ReleaseNode) X(287, ReleaseGraph) X(288, ReleaseModel) \
  X(291, GetModelEditorApi) X(294, GetCompileApi) X(307, HardwareDevice_Type) \
  X(308, HardwareDevice_VendorId) X(309, HardwareDevice_Vendor) X(310, HardwareDevice_DeviceId) \
  X(311, HardwareDevice_Metadata) X(312, EpDevice_EpName) X(313, EpDevice_EpVendor) \
  X(314, EpDevice_EpMetadata) X(315, EpDevice_EpOptions) X(316, EpDevice_Device) X(317, GetEpApi) \
  X(321, MemoryInfoGetDeviceMemType) X(322, MemoryInfoGetVendorId) \
  X(369, ReleaseExternalInitializerInfo) X(370, ExternalInitializerInfo_GetFilePath) \
  X(371, ExternalInitializerInfo_GetFileOffset) X(372, ExternalInitializerInfo_GetByteSize) \
  X(374, EpDevice_MemoryInfo) X(384, SyncStream_GetHandle) X(385, ReleaseSyncStream) \
  X(395, GetInteropApi) X(403, ReleaseDeviceEpIncompatibilityDetails) \
  X(413, RunOptionsSetSyncStream)

/* These fail as in a build for the CPU alone. */
#define ORT_PROVIDER_SLOTS(X) \
  X(152, SessionOptionsAppendExecutionProvider_CUDA) \
  X(153, SessionOptionsAppendExecutionProvider_ROCM) \
  X(154, SessionOptionsAppendExecutionProvider_OpenVINO) \
  X(159, SessionOptionsAppendExecutionProvider_TensorRT) \
  X(170, SessionOptionsAppendExecutionProvider_TensorRT_V2) X(171, CreateTensorRTProviderOptions) \
  X(204, SessionOptionsAppendExecutionProvider_CUDA_V2) X(205, CreateCUDAProviderOptions) \
  X(209, SessionOptionsAppendExecutionProvider_MIGraphX) \
  X(220, SessionOptionsAppendExecutionProvider_CANN) X(221, CreateCANNProviderOptions) \
  X(239, SessionOptionsAppendExecutionProvider_Dnnl) X(240, CreateDnnlProviderOptions) \
  X(255, CreateROCMProviderOptions) X(275, SessionOptionsAppendExecutionProvider_OpenVINO_V2) \
  X(276, SessionOptionsAppendExecutionProvider_VitisAI)

/* These give ORT_NOT_IMPLEMENTED. */
#define ORT_REFUSED_SLOTS(X) \
  X(11, SetOptimizedModelFilePath) X(14, EnableProfiling) X(26, CreateCustomOpDomain) \
  X(27, CustomOpDomain_Add) X(28, AddCustomOpDomain) X(29, RegisterCustomOpsLibrary) \
  X(35, SessionGetOverridableInitializerTypeInfo) X(38, SessionGetOverridableInitializerName) \
  X(52, FillStringTensor) X(79, AddFreeDimensionOverride) X(83, CreateOpaqueValue) \
  X(84, GetOpaqueValue) X(85, KernelInfoGetAttribute_float) X(86, KernelInfoGetAttribute_int64) \
  X(87, KernelInfoGetAttribute_string) X(88, KernelContext_GetInputCount) \
  X(89, KernelContext_GetOutputCount) X(90, KernelContext_GetInput) X(91, KernelContext_GetOutput) \
  X(102, GetDenotationFromTypeInfo) X(110, SessionEndProfiling) X(129, FillStringTensorElement) \
  X(146, SessionGetProfilingStartTimeNs) X(150, AddInitializer) X(160, SetCurrentGpuDeviceId) \
  X(161, GetCurrentGpuDeviceId) X(162, KernelInfoGetAttributeArray_float) \
  X(163, KernelInfoGetAttributeArray_int64) X(172, UpdateTensorRTProviderOptions) \
  X(173, GetTensorRTProviderOptionsAsString) X(175, EnableOrtCustomOps) X(176, RegisterAllocator) \
  X(177, UnregisterAllocator) X(179, CreateSparseTensorAsOrtValue) X(180, FillSparseTensorCoo) \
  X(181, FillSparseTensorCsr) X(182, FillSparseTensorBlockSparse) \
  X(183, CreateSparseTensorWithValuesAsOrtValue) X(184, UseCooIndices) X(185, UseCsrIndices) \
  X(186, UseBlockSparseIndices) X(187, GetSparseTensorFormat) \
  X(188, GetSparseTensorValuesTypeAndShape) X(189, GetSparseTensorValues) \
  X(190, GetSparseTensorIndicesTypeShape) X(191, GetSparseTensorIndices) \
  X(193, KernelContext_GetGPUComputeStream) X(195, GetExecutionProviderApi) \
  X(196, SessionOptionsSetCustomCreateThreadFn) \
  X(197, SessionOptionsSetCustomThreadCreationOptions) X(198, SessionOptionsSetCustomJoinThreadFn) \
  X(199, SetGlobalCustomCreateThreadFn) X(200, SetGlobalCustomThreadCreationOptions) \
  X(201, SetGlobalCustomJoinThreadFn) X(206, UpdateCUDAProviderOptions) \
  X(207, GetCUDAProviderOptionsAsString) X(210, AddExternalInitializers) X(211, CreateOpAttr) \
  X(213, CreateOp) X(214, InvokeOp) X(217, CopyKernelInfo) X(222, UpdateCANNProviderOptions) \
  X(223, GetCANNProviderOptionsAsString) X(228, RegisterCustomOpsLibrary_V2) \
  X(229, RegisterCustomOpsUsingFunction) X(230, KernelInfo_GetInputCount) \
  X(231, KernelInfo_GetOutputCount) X(232, KernelInfo_GetInputName) \
  X(233, KernelInfo_GetOutputName) X(234, KernelInfo_GetInputTypeInfo) \
  X(235, KernelInfo_GetOutputTypeInfo) X(236, KernelInfoGetAttribute_tensor) \
  X(241, UpdateDnnlProviderOptions) X(242, GetDnnlProviderOptionsAsString) \
  X(244, KernelInfo_GetNodeName) X(245, KernelInfo_GetLogger) X(246, KernelContext_GetLogger) \
  X(247, Logger_LogMessage) X(248, Logger_GetLoggingSeverityLevel) \
  X(249, KernelInfoGetConstantInput_tensor) X(252, GetResizedStringTensorElementBuffer) \
  X(253, KernelContext_GetAllocator) X(256, UpdateROCMProviderOptions) \
  X(257, GetROCMProviderOptionsAsString) X(260, RunAsync) \
  X(261, UpdateTensorRTProviderOptionsWithValue) X(262, GetTensorRTProviderOptionsByName) \
  X(263, UpdateCUDAProviderOptionsWithValue) X(264, GetCUDAProviderOptionsByName) \
  X(265, KernelContext_GetResource) X(267, ShapeInferContext_GetInputCount) \
  X(268, ShapeInferContext_GetInputTypeShape) X(269, ShapeInferContext_GetAttribute) \
  X(270, ShapeInferContext_SetOutputTypeShape) X(271, SetSymbolicDimensions) X(272, ReadOpAttr) \
  X(274, KernelContext_ParallelFor) X(277, KernelContext_GetScratchBuffer) \
  X(278, KernelInfoGetAllocator) X(279, AddExternalInitializersFromFilesInMemory) \
  X(280, CreateLoraAdapter) X(281, CreateLoraAdapterFromArray) \
  X(283, RunOptionsAddActiveLoraAdapter) X(284, SetEpDynamicOptions) X(289, GetValueInfoName) \
  X(290, GetValueInfoTypeInfo) X(293, SessionOptionsSetLoadCancellationFlag) \
  X(301, RegisterExecutionProviderLibrary) X(302, UnregisterExecutionProviderLibrary) \
  X(303, GetEpDevices) X(304, SessionOptionsAppendExecutionProvider_V2) \
  X(305, SessionOptionsSetEpSelectionPolicy) X(306, SessionOptionsSetEpSelectionPolicyDelegate) \
  X(319, AllocatorGetStats) X(320, CreateMemoryInfo_V2) X(323, ValueInfo_GetValueProducer) \
  X(324, ValueInfo_GetValueNumConsumers) X(325, ValueInfo_GetValueConsumers) \
  X(326, ValueInfo_GetInitializerValue) X(327, ValueInfo_GetExternalInitializerInfo) \
  X(328, ValueInfo_IsRequiredGraphInput) X(329, ValueInfo_IsOptionalGraphInput) \
  X(330, ValueInfo_IsGraphOutput) X(331, ValueInfo_IsConstantInitializer) \
  X(332, ValueInfo_IsFromOuterScope) X(333, Graph_GetName) X(334, Graph_GetModelPath) \
  X(335, Graph_GetOnnxIRVersion) X(336, Graph_GetNumOperatorSets) X(337, Graph_GetOperatorSets) \
  X(338, Graph_GetNumInputs) X(339, Graph_GetInputs) X(340, Graph_GetNumOutputs) \
  X(341, Graph_GetOutputs) X(342, Graph_GetNumInitializers) X(343, Graph_GetInitializers) \
  X(344, Graph_GetNumNodes) X(345, Graph_GetNodes) X(346, Graph_GetParentNode) \
  X(347, Graph_GetGraphView) X(348, Node_GetId) X(349, Node_GetName) X(350, Node_GetOperatorType) \
  X(351, Node_GetDomain) X(352, Node_GetSinceVersion) X(353, Node_GetNumInputs) \
  X(354, Node_GetInputs) X(355, Node_GetNumOutputs) X(356, Node_GetOutputs) \
  X(357, Node_GetNumImplicitInputs) X(358, Node_GetImplicitInputs) X(359, Node_GetNumAttributes) \
  X(360, Node_GetAttributes) X(361, Node_GetAttributeByName) \
  X(362, OpAttr_GetTensorAttributeAsOrtValue) X(363, OpAttr_GetType) X(364, OpAttr_GetName) \
  X(365, Node_GetNumSubgraphs) X(366, Node_GetSubgraphs) X(367, Node_GetGraph) \
  X(368, Node_GetEpName) X(375, CreateSharedAllocator) X(376, GetSharedAllocator) \
  X(377, ReleaseSharedAllocator) X(379, GetSessionOptionsConfigEntries) \
  X(382, SessionGetEpDeviceForInputs) X(383, CreateSyncStreamForEpDevice) X(386, CopyTensors) \
  X(387, Graph_GetModelMetadata) X(388, GetModelCompatibilityForEpDevices) \
  X(389, CreateExternalInitializerInfo) X(391, KernelInfo_GetConfigEntries) \
  X(392, KernelInfo_GetOperatorDomain) X(393, KernelInfo_GetOperatorType) \
  X(394, KernelInfo_GetOperatorSinceVersion) X(396, SessionGetEpDeviceForOutputs) \
  X(397, GetNumHardwareDevices) X(398, GetHardwareDevices) \
  X(399, GetHardwareDeviceEpIncompatibilityDetails) \
  X(400, DeviceEpIncompatibilityDetails_GetReasonsBitmask) \
  X(401, DeviceEpIncompatibilityDetails_GetNotes) \
  X(402, DeviceEpIncompatibilityDetails_GetErrorCode) X(404, GetCompatibilityInfoFromModel) \
  X(405, GetCompatibilityInfoFromModelBytes) X(406, CreateEnvWithOptions) \
  X(407, Session_GetEpGraphAssignmentInfo) X(408, EpAssignedSubgraph_GetEpName) \
  X(409, EpAssignedSubgraph_GetNodes) X(410, EpAssignedNode_GetName) \
  X(411, EpAssignedNode_GetDomain) X(412, EpAssignedNode_GetOperatorType)

/* Those after version 24 stand apart, since the tests' header ends there. These give null. */
#define ORT_NEWER_IDLE_SLOTS(X) X(416, RunOptionsDisableProfiling) X(422, GetExperimentalFunction)

/* These give ORT_NOT_IMPLEMENTED. */
#define ORT_NEWER_REFUSED_SLOTS(X) \
  X(415, RunOptionsEnableProfiling) X(417, KernelInfoGetAttributeArray_string) \
  X(418, SetPerSessionThreadPoolCallbacks) X(419, GetMemPatternEnabled) \
  X(420, GetSessionExecutionMode) X(421, SessionReleaseCapturedGraph) \
  X(423, KernelContext_GetSyncStream) X(424, SessionOptionsSetWeightlessSourceModelBuffer)

/* clang-format on */

#endif
