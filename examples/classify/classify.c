/* Prints the five likeliest classes of a photograph. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STB_IMAGE_IMPLEMENTATION
#include <stb_image.h>

#include "classifier.h"
#include "hardtack/hardtack_pool.h"

enum { CLASSES = 1000, SHOWN = 5 };

static char labels[CLASSES][256];

static int read_labels(const char* path) {
  FILE* file = fopen(path, "r");
  if (file == NULL) return 0;
  int count = 0;
  while (count < CLASSES && fscanf(file, " %255[^\n]", labels[count]) == 1) ++count;
  fclose(file);
  return count == CLASSES;
}

/* The model resizes, crops and normalises the frame itself. It returns a hardtack_status. */
static int classify(unsigned char* rgb, int height, int width, float scores[CLASSES]) {
  const hardtack_tensor frame = {
      .data = rgb, .bytes = (size_t)height * width * 3, .rank = 3, .shape = {height, width, 3}};
  hardtack_tensor output = {.data = scores, .bytes = CLASSES * sizeof *scores};
  const int64_t dims[] = {height, width};

  /* A program that reads a camera would keep the context from one frame to the next. */
  hardtack_context context = {.size = sizeof context};
  context.threads = (int)sysconf(_SC_NPROCESSORS_ONLN);
  context.pool = hardtack_pool_create(context.threads);
  context.parallel_for = hardtack_pool_run;
  context.workspace_bytes = classifier_workspace_bytes(dims, context.threads);
  context.workspace = aligned_alloc(HARDTACK_ALIGNMENT, context.workspace_bytes);

  hardtack_result result = {.size = sizeof result};
  const int status = classifier_invoke(&context, &frame, &output, &result);
  if (status != HARDTACK_OK) fprintf(stderr, "%s\n", result.message);
  free(context.workspace);
  hardtack_pool_destroy(context.pool);
  return status;
}

static int highest(const float scores[CLASSES]) {
  int best = 0;
  for (int i = 1; i < CLASSES; ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  return best;
}

static void print_likeliest(float scores[CLASSES]) {
  const float top = scores[highest(scores)];
  float total = 0;
  for (int i = 0; i < CLASSES; ++i) total += expf(scores[i] - top);
  for (int place = 0; place < SHOWN; ++place) {
    const int best = highest(scores);
    printf("%5.1f%%  %s\n", 100 * expf(scores[best] - top) / total, labels[best]);
    scores[best] = -INFINITY;
  }
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s LABELS PHOTOGRAPH\n", argv[0]);
    return 2;
  }
  if (!read_labels(argv[1])) {
    fprintf(stderr, "%s: cannot read %d labels, one on each line\n", argv[1], CLASSES);
    return 2;
  }
  int width = 0;
  int height = 0;
  unsigned char* rgb = stbi_load(argv[2], &width, &height, NULL, 3);
  if (rgb == NULL) {
    fprintf(stderr, "%s: %s\n", argv[2], stbi_failure_reason());
    return 2;
  }
  float scores[CLASSES];
  const int status = classify(rgb, height, width, scores);
  stbi_image_free(rgb);
  if (status != HARDTACK_OK) return 1;
  print_likeliest(scores);
  return 0;
}
