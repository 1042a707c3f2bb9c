/* Takes the place of libnvinfer.so, of which a plugin needs one function. The host sets this. */
void* mock_registry;

void* getPluginRegistry(void) { return mock_registry; }
