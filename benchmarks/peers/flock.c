/* The yardstick: the flock workload as one AVX2 and OpenMP loop, with no entities, flocks or settings.
 * Usage: flock COUNT. Prints the median milliseconds a step, and the mean number of neighbors. */
#include <immintrin.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { X, Y, VX, VY, FIELDS };
enum { WARM_UP = 3, TIMED = 10, ROOM = 4096 };
static const float SIGHT = 50, ELBOW = 20, SPEED = 100, DT = 1.0f / 60;
static float *state[FIELDS], *sorted[FIELDS], side;
static int count, across, *cell_of, *first;

static void sort_by_cell(void) {
  const float per_cell = across / side;
  memset(first, 0, (across * across + 2) * sizeof *first);
  for (int i = 0; i < count; i++)
    cell_of[i] = (int)fminf(state[X][i] * per_cell, across - 1) + across * (int)fminf(state[Y][i] * per_cell, across - 1);
  for (int i = 0; i < count; i++) first[cell_of[i] + 2]++;
  for (int c = 2; c < across * across + 2; c++) first[c] += first[c - 1];
  for (int i = 0; i < count; i++) {
    int place = first[cell_of[i] + 1]++;
    for (int f = 0; f < FIELDS; f++) sorted[f][place] = state[f][i];
  }
}

/* Append the boids of cells from..to of one row, moved by a whole world where the row wraps. */
static inline int append(float near[FIELDS][ROOM], int used, int from, int to, float dx, float dy) {
  const int start = first[from], length = first[to + 1] - start;
  const float shift[FIELDS] = {dx, dy, 0, 0};
  if (used + length + 16 > ROOM) abort();
  for (int k = 0; k < length; k += 8)
    for (int f = 0; f < FIELDS; f++)
      _mm256_storeu_ps(near[f] + used + k, _mm256_loadu_ps(sorted[f] + start + k) + shift[f]);
  return used + length;
}

static inline __m128 totals(__m256 a, __m256 b, __m256 c, __m256 d) {
  __m256 halves = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
  return _mm256_extractf128_ps(halves, 0) + _mm256_extractf128_ps(halves, 1);
}

static inline int steer(int i, float near[FIELDS][ROOM], int used) {
  const __m256 zero = _mm256_setzero_ps();
  __m256 seen = zero, ox = zero, oy = zero, vx = zero, vy = zero, px = zero, py = zero;
  for (int k = 0; k < used; k += 8) {
    __m256 dx = _mm256_loadu_ps(near[X] + k) - sorted[X][i], dy = _mm256_loadu_ps(near[Y] + k) - sorted[Y][i];
    __m256 d2 = dx * dx + dy * dy, in_sight = _mm256_cmp_ps(d2, zero + SIGHT * SIGHT, _CMP_LT_OQ);
    __m256 push = _mm256_and_ps(_mm256_rcp_ps(d2 + 1e-6f), _mm256_cmp_ps(d2, zero + ELBOW * ELBOW, _CMP_LT_OQ));
    seen += _mm256_and_ps(in_sight, zero + 1);
    ox += _mm256_and_ps(in_sight, dx), oy += _mm256_and_ps(in_sight, dy);
    vx += _mm256_and_ps(in_sight, _mm256_loadu_ps(near[VX] + k));
    vy += _mm256_and_ps(in_sight, _mm256_loadu_ps(near[VY] + k));
    px -= dx * push, py -= dy * push;
  }
  __m128 x = totals(ox, vx, px, seen), y = totals(oy, vy, py, zero);
  __m128 gain = _mm_setr_ps(50, 80, 120, 0) * DT * _mm_rsqrt_ps(x * x + y * y + 1e-12f);
  state[VX][i] = sorted[VX][i] + _mm_dp_ps(x, gain, 0x71)[0];
  state[VY][i] = sorted[VY][i] + _mm_dp_ps(y, gain, 0x71)[0];
  return (int)x[3] - 1;
}

static long step(void) {
  long neighbors = 0;
  sort_by_cell();
#pragma omp parallel for reduction(+ : neighbors) if (count > 2000)
  for (int y = 0; y < across; y++) {
    float near[FIELDS][ROOM];
    for (int x = 0; x < across; x++) {
      int used = 0;
      for (int row = y - 1; row <= y + 1; row++) {
        const int turn = (row >= across) - (row < 0), base = (row - turn * across) * across, last = across - 1;
        used = append(near, used, base + (x ? x - 1 : 0), base + (x < last ? x + 1 : last), 0, turn * side);
        if (x == 0) used = append(near, used, base + last, base + last, -side, turn * side);
        if (x == last) used = append(near, used, base, base, side, turn * side);
      }
      for (int k = 0; k < 8; k++) near[X][used + k] = 1e15f, near[Y][used + k] = 0;
      for (int i = first[y * across + x]; i < first[y * across + x + 1]; i++) neighbors += steer(i, near, used);
    }
#pragma omp simd
    for (int i = first[y * across]; i < first[(y + 1) * across]; i++) {
      const float trim = fminf(SPEED / sqrtf(state[VX][i] * state[VX][i] + state[VY][i] * state[VY][i] + 1e-12f), 1);
      for (int axis = X; axis <= Y; axis++) {
        const float moved = sorted[axis][i] + (state[VX + axis][i] *= trim) * DT;
        state[axis][i] = moved + side * ((moved < 0) - (moved >= side));
      }
    }
  }
  return neighbors;
}

static int ascending(const void *a, const void *b) { return (*(const double *)a > *(const double *)b) * 2 - 1; }

int main(int argc, char **argv) {
  count = atoi(argv[argc - 1]);
  side = SIGHT * sqrtf(count * M_PI / 20), across = side / SIGHT;
  cell_of = malloc(count * sizeof *cell_of), first = malloc((across * across + 2) * sizeof *first);
  for (int f = 0; f < FIELDS; f++) state[f] = calloc(count + 8, sizeof(float)), sorted[f] = calloc(count + 8, sizeof(float));
  for (int i = 0; i < count; i++) {
    const double angle = 2 * M_PI * drand48();
    state[X][i] = side * drand48(), state[Y][i] = side * drand48();
    state[VX][i] = SPEED * cos(angle), state[VY][i] = SPEED * sin(angle);
  }
  double seconds[WARM_UP + TIMED];
  long neighbors = 0;
  for (int n = 0; n < WARM_UP + TIMED; n++) {
    const double start = omp_get_wtime();
    neighbors = step();
    seconds[n] = omp_get_wtime() - start;
  }
  qsort(seconds + WARM_UP, TIMED, sizeof *seconds, ascending);
  printf("%f %f\n", 1e3 * seconds[WARM_UP + TIMED / 2], (double)neighbors / count);
}
