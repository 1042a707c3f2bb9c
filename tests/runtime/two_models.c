/* Calls the models `one` and `two` of tests/test_linux_packages.py, and prints what each gives. */
#include <stdio.h>

#include "one.h"
#include "two.h"

static char workspace[one_WORKSPACE_BYTES + two_WORKSPACE_BYTES + 1] __attribute__((aligned(64)));

int main(void) {
  const int64_t a[3] = {-7000000000001, 12345678901, 1000};
  const int64_t b[3] = {3000000007, -1234567, 7};
  float y[2][3];
  if (one_run(workspace, a, b, y[0]) != 0 || two_run(workspace, a, b, y[1]) != 0) return 1;
  for (int i = 0; i < 2; ++i) printf("%.1f %.1f %.1f\n", y[i][0], y[i][1], y[i][2]);
  return 0;
}
