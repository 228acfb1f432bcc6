from selfevod.text.placeholders import personal_values


def test_a_full_stop_is_no_part_of_an_address():
    found = personal_values("No session for ana@example.com. See ~/.sitectl/log.")
    assert found == ["ana@example.com", "~/.sitectl/log"]
