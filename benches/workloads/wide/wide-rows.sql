SELECT c7, sum(c50), max(c99) FROM wide GROUP BY c7
