executable('bench', 'bench.c', 'measure.c', dependencies: harness)
