#include "fill.cu"
