#include "boxes.h"

#include <math.h>
#include <stdlib.h>

/* These are the values that RapidOCR uses with the same models. */
static const float text_threshold = 0.3f;
static const float least_mean_score = 0.5f;
static const float least_side = 3;
static const float growth = 1.6f;

typedef struct {
  Box box;
  float mean_score;
} Patch;

/* Clears the patch of text pixels that touch `start`. Each is pushed on the stack just once. */
static Patch take_patch(float* map, int height, int width, int start, int* stack) {
  Box box = {(float)width, (float)height, 0, 0};
  double total = map[start];
  int pixels = 1;
  int depth = 0;
  map[start] = 0;
  stack[depth++] = start;
  while (depth > 0) {
    const int row = stack[--depth] / width;
    const int column = stack[depth] % width;
    box.left = fminf(box.left, (float)column);
    box.top = fminf(box.top, (float)row);
    box.right = fmaxf(box.right, (float)column + 1);
    box.bottom = fmaxf(box.bottom, (float)row + 1);
    for (int y = row - 1; y <= row + 1; ++y) {
      for (int x = column - 1; x <= column + 1; ++x) {
        if (y < 0 || y >= height || x < 0 || x >= width) continue;
        const int next = y * width + x;
        if (!(map[next] > text_threshold)) continue;
        total += map[next];
        ++pixels;
        map[next] = 0;
        stack[depth++] = next;
      }
    }
  }
  return (Patch){box, (float)(total / pixels)};
}

static int is_text(Patch patch) {
  const float side = fminf(patch.box.right - patch.box.left, patch.box.bottom - patch.box.top);
  return side >= least_side && patch.mean_score >= least_mean_score;
}

/* The model marks only the core of a line. The margin is in proportion to area over perimeter. */
static Box grown(Box box, int height, int width) {
  const float across = box.right - box.left;
  const float down = box.bottom - box.top;
  const float margin = growth * across * down / (2 * (across + down));
  return (Box){fmaxf(box.left - margin, 0), fmaxf(box.top - margin, 0),
               fminf(box.right + margin, (float)width), fminf(box.bottom + margin, (float)height)};
}

/* Whether `box` lies to the left of `other`, on the same line. */
static int comes_before(Box box, Box other) {
  const float middle = (box.top + box.bottom) / 2;
  return middle > other.top && middle < other.bottom && box.left < other.left;
}

int find_boxes(float* map, int height, int width, Box* boxes, int capacity) {
  int* stack = malloc((size_t)height * width * sizeof *stack);
  if (stack == NULL) return -1;
  int count = 0;
  for (int start = 0; start < height * width && count < capacity; ++start) {
    if (!(map[start] > text_threshold)) continue;
    const Patch patch = take_patch(map, height, width, start, stack);
    if (!is_text(patch)) continue;
    /* Patches are met from the top down, so only those on one line can be out of order. */
    const Box box = grown(patch.box, height, width);
    int place = count++;
    for (; place > 0 && comes_before(box, boxes[place - 1]); --place) {
      boxes[place] = boxes[place - 1];
    }
    boxes[place] = box;
  }
  free(stack);
  return count;
}
