-- Functions that DuckDB computes, on columns as well as constants.
CREATE TABLE f (id INT PRIMARY KEY, s VARCHAR(30), b VARCHAR(30) COLLATE utf8mb4_bin, a DATETIME(3), d DATE, t TIME(2), j JSON, x TEXT);
INSERT INTO f VALUES (1, 'Åsa,Bo ', 'Ab', '2024-03-31 23:59:59.75', '2024-02-29', '-30:10:15.5', '{"a":[1,[2,3]],"b":1.0}', '12x'), (2, 'ab,AB', 'ab', '1969-12-28 01:02:03', '1999-01-01', '00:10:00', '[1,2]', 'y'), (3, '', '', '2024-02-29', '2021-01-03', '12:00', '"s"', '1.5'), (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
SELECT id, lower(s), upper(s), lcase(b), ucase(b), lower(b) = 'AB', upper(b) = 'ab', lower(s) = 'AB,ab', md5(s), sha1(s), sha(id), sha2(s, 256), isnull(s), isnull(NULL) FROM f ORDER BY id;
SELECT id, hour(t), minute(t), second(t), microsecond(t), hour(a), second(a), microsecond(a), datediff(a, d), monthname(d), dayname(a), dayname(d) = 'friday' FROM f ORDER BY id;
SELECT id, s REGEXP 'bo', b REGEXP 'a', regexp_replace(b, 'a', '-'), find_in_set('AB', s), find_in_set('bo', s), find_in_set(b, 'x,ab') FROM f ORDER BY id;
SELECT id, left(s, 2), right(s, 2), left(s, -1), right(s, 0), right(s, -1), left(s, NULL), left(b, 1) = 'a', left(s, CAST(id AS UNSIGNED)), concat_ws('-', s, id, NULL, d), concat_ws(NULL, 'a') FROM f ORDER BY id;
SELECT id, lpad(s, 9, 'åb'), rpad(s, 3, 'x'), lpad(id, 3, 0), lpad(s, -1, 'x'), repeat(s, 2), space(id), space(-1), repeat(b, 1) = 'AB', lpad(s, 5, 'x') = 'AB,AB', from_base64(to_base64(repeat(s, 20))) = repeat(s, 20), date_format(a, '%c %e %k %l') FROM f ORDER BY id;
SELECT id, replace(s, 'a', '-'), replace(s, 'AB', ''), replace(s, '', 'x'), replace(b, 'a', id), last_day(a), last_day(d), dayofweek(d), weekday(d), to_days(d), weekofyear(d), dayofyear(d), quarter(a) FROM f ORDER BY id;
