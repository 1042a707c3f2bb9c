/* Finds lines of text in the detection model's map of probabilities. */
#ifndef BOXES_H
#define BOXES_H

typedef struct {
  float left, top, right, bottom;
} Box;

/* Writes at most `capacity` upright boxes in reading order, and returns how many, or -1 if memory
   runs out. It clears the map as it goes. */
int find_boxes(float* map, int height, int width, Box* boxes, int capacity);

#endif
