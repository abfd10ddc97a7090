package interlock_lib.matches_test

import data.interlock_lib.matches

_key(args) := key if key := matches.key([["id"]], [["order", "id"]]) with input.args as args

test_a_key_has_the_prerequisites_names if _key({"order": {"id": "o1"}}) == `[["id","o1"]]`

test_a_number_is_its_digits if _key({"order": {"id": 7}}) == _key({"order": {"id": "7"}})

test_a_call_that_lacks_an_argument_has_no_key if not _key({"order": {}})
