SELECT *, suite AS task FROM contrasts('earned') JOIN reward_bounds USING (suite) ORDER BY suite, pair
