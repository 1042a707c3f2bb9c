/* Prints the text in an image. One model finds its lines, one says whether a line is upside down,
   and one reads it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STB_IMAGE_IMPLEMENTATION
#include <stb_image.h>

#include "boxes.h"
#include "hardtack/hardtack_pool.h"
#include "ocr.h"

enum {
  LONGEST_SIDE = 960, /* A larger image is shrunk for detection, */
  SIDE_STEP = 32,     /* which takes only multiples of this. */
  LINE_HEIGHT = 48,
  ANGLE_WIDTH = 192,
  LEAST_LINE_WIDTH = 320,
  MOST_LINES = 1000,
  MOST_CLASSES = 20000
};

static const float sure_of_angle = 0.9f;

typedef struct {
  unsigned char* rgb;
  int height, width;
} Image;

/* The text of each class of the recognition model. Class 0 is "no character". */
static char characters[MOST_CLASSES][8];
static int class_count;

static hardtack_context context = {.size = sizeof context, .parallel_for = hardtack_pool_run};

static void fail(const char* subject, const char* problem) {
  fprintf(stderr, "%s: %s\n", subject, problem);
  exit(2);
}

static void* allocated(void* memory) {
  if (memory == NULL) fail("read_text", "out of memory");
  return memory;
}

static void read_characters(const char* path) {
  FILE* file = fopen(path, "r");
  if (file == NULL) fail(path, "cannot open it");
  class_count = 1;
  while (class_count < MOST_CLASSES - 1 &&
         fgets(characters[class_count], sizeof *characters, file) != NULL) {
    char* character = characters[class_count++];
    character[strcspn(character, "\r\n")] = '\0';
  }
  characters[class_count++][0] = ' ';
  fclose(file);
}

/* Bilinear. Beyond the image, its edge repeats. */
static float sample(Image image, float y, float x, int colour) {
  y = fminf(fmaxf(y - 0.5f, 0), (float)image.height - 1);
  x = fminf(fmaxf(x - 0.5f, 0), (float)image.width - 1);
  const unsigned char* pixel = image.rgb + ((size_t)y * image.width + (size_t)x) * 3 + colour;
  const float down = y - floorf(y);
  const float across = x - floorf(x);
  const size_t below = down > 0 ? (size_t)image.width * 3 : 0;
  const size_t beside = across > 0 ? 3 : 0;
  const float upper = (float)pixel[0] * (1 - across) + (float)pixel[beside] * across;
  const float lower = (float)pixel[below] * (1 - across) + (float)pixel[below + beside] * across;
  return upper * (1 - down) + lower * down;
}

/* What all three models take: planes of blue, green and red, from -1 to 1. The box is stretched
   over the first `filled` columns, and the rest are 0. */
static hardtack_tensor cut_out(Image image, Box box, int height, int filled, int width) {
  const size_t count = (size_t)3 * height * width;
  float* planes = allocated(calloc(count, sizeof *planes));
  for (int plane = 0; plane < 3; ++plane) {
    for (int row = 0; row < height; ++row) {
      const float y = box.top + (box.bottom - box.top) * ((float)row + 0.5f) / (float)height;
      float* out = planes + ((size_t)plane * height + row) * width;
      for (int column = 0; column < filled; ++column) {
        const float x = box.left + (box.right - box.left) * ((float)column + 0.5f) / (float)filled;
        out[column] = sample(image, y, x, 2 - plane) / 127.5f - 1;
      }
    }
  }
  return (hardtack_tensor){
      .data = planes, .bytes = count * sizeof *planes, .rank = 4, .shape = {1, 3, height, width}};
}

/* Runs a model of one input and one output. It frees the input's data, and the caller the output's.
 */
static hardtack_tensor run(const hardtack_model* model, hardtack_tensor input) {
  int64_t dims[4] = {0};
  for (int axis = 0; axis < input.rank; ++axis) {
    const int dim = model->inputs[0]->axes[axis].dim;
    if (dim >= 0) dims[dim] = input.shape[axis];
  }
  hardtack_tensor output;
  if (model->output_shapes(dims, &output) != HARDTACK_OK)
    fail(model->name, "cannot take this size");
  output.data = allocated(malloc(output.bytes));

  const size_t needed = model->workspace_bytes(dims, context.threads);
  if (needed > context.workspace_bytes) {
    free(context.workspace);
    context.workspace = allocated(aligned_alloc(HARDTACK_ALIGNMENT, needed));
    context.workspace_bytes = needed;
  }
  hardtack_result result = {.size = sizeof result};
  if (model->invoke(&context, &input, &output, &result) != HARDTACK_OK) {
    fail(model->name, result.message);
  }
  free(input.data);
  return output;
}

static int detected_side(int side, float scale) {
  return SIDE_STEP * (int)fmaxf(1, roundf((float)side * scale / SIDE_STEP));
}

static int find_lines(Image image, Box lines[MOST_LINES]) {
  const Box whole = {0, 0, (float)image.width, (float)image.height};
  const float scale = fminf(1, LONGEST_SIDE / fmaxf(whole.right, whole.bottom));
  const int height = detected_side(image.height, scale);
  const int width = detected_side(image.width, scale);
  const hardtack_tensor map = run(det_describe(), cut_out(image, whole, height, width, width));
  const int count = find_boxes(map.data, height, width, lines, MOST_LINES);
  if (count < 0) fail("read_text", "out of memory");
  free(map.data);

  const float across = whole.right / (float)width;
  const float down = whole.bottom / (float)height;
  for (Box* line = lines; line < lines + count; ++line) {
    *line = (Box){line->left * across, line->top * down, line->right * across, line->bottom * down};
  }
  return count;
}

/* The width that keeps the line's proportions. */
static int line_width(Box line) {
  return (int)ceilf(LINE_HEIGHT * (line.right - line.left) / (line.bottom - line.top));
}

/* Swapping a box's corners turns what is cut out of it by half a turn. */
static Box upright(Image image, Box line) {
  const int filled = line_width(line) < ANGLE_WIDTH ? line_width(line) : ANGLE_WIDTH;
  float* odds = run(cls_describe(), cut_out(image, line, LINE_HEIGHT, filled, ANGLE_WIDTH)).data;
  const int is_upside_down = odds[1] > sure_of_angle;
  free(odds);
  return is_upside_down ? (Box){line.right, line.bottom, line.left, line.top} : line;
}

static int likeliest(const float* odds) {
  int best = 0;
  for (int i = 1; i < class_count; ++i) {
    if (odds[i] > odds[best]) best = i;
  }
  return best;
}

/* The model gives a class for each narrow strip of the line. A run of one class is one character.
 */
static void print_line(Image image, Box line) {
  const int filled = line_width(line);
  const int width = filled > LEAST_LINE_WIDTH ? filled : LEAST_LINE_WIDTH;
  const hardtack_tensor odds =
      run(rec_describe(), cut_out(image, line, LINE_HEIGHT, filled, width));
  if (odds.shape[2] != class_count) fail("rec", "these are not the characters that it reads");
  int previous = 0;
  for (int64_t strip = 0; strip < odds.shape[1]; ++strip) {
    const int best = likeliest((const float*)odds.data + strip * class_count);
    if (best != previous) fputs(characters[best], stdout);
    previous = best;
  }
  putchar('\n');
  free(odds.data);
}

int main(int argc, char** argv) {
  if (argc != 3) fail("usage", "read_text CHARACTERS IMAGE");
  read_characters(argv[1]);
  Image image;
  image.rgb = stbi_load(argv[2], &image.width, &image.height, NULL, 3);
  if (image.rgb == NULL) fail(argv[2], stbi_failure_reason());
  context.threads = (int)sysconf(_SC_NPROCESSORS_ONLN);
  context.pool = hardtack_pool_create(context.threads);

  static Box lines[MOST_LINES];
  const int count = find_lines(image, lines);
  for (int i = 0; i < count; ++i) print_line(image, upright(image, lines[i]));

  hardtack_pool_destroy(context.pool);
  free(context.workspace);
  stbi_image_free(image.rgb);
  return 0;
}
