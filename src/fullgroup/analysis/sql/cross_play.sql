FROM mixed_estimates WHERE lineup = '' ORDER BY suite
