-- The reward of each method's test choice in a user's task.
CREATE TABLE picks AS FROM looked_up('chosen');
CREATE TABLE earned AS FROM weighed('picks');
