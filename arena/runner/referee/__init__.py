"""Playing a series: bot processes, their pipes and clocks, and the referee between them."""
