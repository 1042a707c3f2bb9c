/* A plugin for qemu. When the program ends, it logs a line for each block of instructions that ran:
 * its address, its length in instructions and how often it ran. The program must keep to one
 * thread.
 *
 * Distributions ship no header for plugins, so the few functions are declared here. They are the
 * same in every version of the interface, and API_VERSION says which this qemu wants. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef uint64_t plugin_id;
typedef struct translation translation;

void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, translation*));
void qemu_plugin_register_vcpu_tb_exec_cb(translation*, void (*)(unsigned, void*), int, void*);
void qemu_plugin_register_atexit_cb(plugin_id, void (*)(plugin_id, void*), void*);
uint64_t qemu_plugin_tb_vaddr(const translation*);
size_t qemu_plugin_tb_n_insns(const translation*);
void qemu_plugin_outs(const char*);

const int qemu_plugin_version = API_VERSION;

typedef struct block {
  uint64_t address, length, runs;
  struct block* next;
} block;

static block* blocks;

static void on_run(unsigned cpu, void* counted) { ++((block*)counted)->runs; }

static void on_translation(plugin_id id, translation* code) {
  block* counted = malloc(sizeof *counted);
  if (counted == NULL) abort();
  *counted = (block){qemu_plugin_tb_vaddr(code), qemu_plugin_tb_n_insns(code), 0, blocks};
  blocks = counted;
  qemu_plugin_register_vcpu_tb_exec_cb(code, on_run, 0, counted);
}

static void on_end(plugin_id id, void* unused) {
  for (const block* b = blocks; b != NULL; b = b->next) {
    char line[80];
    snprintf(line, sizeof line, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", b->address, b->length,
             b->runs);
    qemu_plugin_outs(line);
  }
}

int qemu_plugin_install(plugin_id id, const void* info, int argc, char** argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_atexit_cb(id, on_end, NULL);
  return 0;
}
