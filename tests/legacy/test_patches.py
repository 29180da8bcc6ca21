import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.text import changes

TEXT = st.lists(
    st.sampled_from(["a\n", "b\r\n", "\n", "@@ -1 +1 @@\n", "\\ x\n", "-\n", "é\f\n", "c"]), max_size=25
).map("".join)


@settings(max_examples=120)
@given(TEXT, TEXT)
def test_undoing_gits_own_patch_gives_the_old_file(tmp_path_factory, before, after):
    old, new = (tmp_path_factory.getbasetemp() / name for name in ("old", "new"))
    old.write_bytes(before.encode())
    new.write_bytes(after.encode())
    output = subprocess.run(["git", "diff", "--no-index", old, new], capture_output=True).stdout.decode()
    patch = "".join(output.partition("\n@@")[1:]).strip("\n")
    assert changes.unpatched(after.encode(), patch) == before.encode()


def test_a_patch_of_another_version_is_not_applied():
    assert changes.unpatched(b"a\nc\n", "@@ -1,2 +1,2 @@\n a\n-x\n+b") is None
