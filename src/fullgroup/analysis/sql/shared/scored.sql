-- `answers`, worked out once. It has millions of rows, so names are enums and a question is its hash.
CREATE TYPE suite_name AS ENUM (SELECT DISTINCT suite FROM outcomes ORDER BY suite);
CREATE TYPE reasoner_name AS ENUM (SELECT reasoner FROM reasoners ORDER BY reasoner);
CREATE TYPE method_name AS ENUM (SELECT method FROM methods ORDER BY method);
CREATE TYPE decoding_name AS ENUM ('argmax', 'free');

CREATE TABLE scored AS
SELECT
    suite::suite_name AS suite, reasoner::reasoner_name AS reasoner,
    method::method_name AS method, decoding::decoding_name AS decoding,
    seed::INT AS seed, hash(question_id) AS question_id, unit_of(cluster, question_id) AS unit,
    score, bit_count(subset) AS tools, parsed
FROM answers LEFT JOIN clusters USING (suite, question_id);

CREATE VIEW tools_used AS
SELECT suite, reasoner, method, decoding, avg(tools) AS tools, avg(parsed::INT) AS parse_rate
FROM scored
GROUP BY ALL;
