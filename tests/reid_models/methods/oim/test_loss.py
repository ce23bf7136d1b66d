import math

import pytest
import torch
import torch.distributed as dist
from torch.nn import functional as F

from reid_models.methods.oim.loss import LookupTable, OIMLoss, OIMSettings, UnlabelledQueue
from reid_models.scenes.scene import UNLABELLED, UNUSABLE


def filled(table, queue, temperature=1.0):
    oim = OIMLoss(len(table), len(table[0]), OIMSettings(temperature=temperature, queue=len(queue)))
    oim.table.entries[:], oim.queue.entries[:] = torch.as_tensor(table), torch.as_tensor(queue)
    return oim


def test_the_worked_example():
    loss = filled([[1, 0], [0, 1]], [[-1, 0]])(torch.tensor([[1.0, 0]]), torch.tensor([0])).item()
    assert (loss, math.exp(-loss)) == pytest.approx((0.4076, 0.6652), abs=1e-4)


def test_zero_buffers_cost_the_log_of_their_size():
    oim = OIMLoss(7, 2, OIMSettings(queue=5))
    assert oim(torch.tensor([[0.6, 0.8]]), torch.tensor([3])).item() == pytest.approx(math.log(12))


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_the_papers(seed):
    torch.manual_seed(seed)
    keys, x = F.normalize(torch.randn(7, 4)), F.normalize(torch.randn(1, 4)).requires_grad_()
    oim = filled(keys[:4], keys[4:], temperature=0.1)
    oim(x, torch.tensor([2])).backward()
    odds = (keys @ x[0].detach() / 0.1).exp()
    torch.testing.assert_close(x.grad[0], (odds / odds.sum() @ keys - keys[2]) / 0.1)
    assert not list(oim.parameters())


def test_an_update_lands_halfway_on_the_unit_circle():
    table = LookupTable(1, 2, momentum=0.5)
    table.entries[0, 0] = 1
    table.update(torch.tensor([[0.0, 1]]), torch.tensor([0]))
    assert table.entries[0].tolist() == pytest.approx([0.7071, 0.7071], abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_batch_updates_the_table_as_one_vector_at_a_time_would(seed):
    torch.manual_seed(seed)
    vectors, identities = F.normalize(torch.randn(20, 3)), torch.randint(4, (20,))
    table, expected = LookupTable(4, 3, momentum=0.7), torch.zeros(4, 3)
    table.update(vectors, identities)
    for vector, who in zip(vectors, identities, strict=True):
        expected[who] = F.normalize(0.7 * expected[who] + 0.3 * vector, dim=0)
    torch.testing.assert_close(table.entries, expected)


@pytest.mark.parametrize("cut", range(5))
def test_the_queue_overwrites_its_oldest_entry_however_it_is_fed(cut):
    queue, values = UnlabelledQueue(size=3, width=1), torch.tensor([[1.0], [2.0], [3.0], [4.0]])
    queue.push(values[:cut])
    queue.push(values[cut:])
    assert queue.entries.flatten().tolist() == [4, 2, 3]


def test_buffers_change_only_afterwards_and_never_for_background_or_overflow():
    oim = OIMLoss(2, 4, OIMSettings(queue=2))
    vectors = torch.eye(4)
    vectors[3] = torch.nan
    oim(vectors, torch.tensor([1, UNLABELLED, UNUSABLE, UNLABELLED]))
    assert not oim.table.entries.any()
    oim.remember()
    assert oim.table.entries.tolist() == [[0, 0, 0, 0], [1, 0, 0, 0]]
    assert oim.queue.entries.tolist() == [[0, 1, 0, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize("count", [0, 2])
def test_a_batch_without_labels_costs_nothing(count):
    vectors = torch.ones(count, 2, requires_grad=True)
    loss = OIMLoss(0, 2, OIMSettings(queue=0))(vectors, torch.full((count,), UNLABELLED))
    loss.backward()
    assert loss.item() == 0


def test_two_views_stand_in_for_each_others_table_entry():
    oim = filled([[0, 1]], [[-1, 0]])
    loss = oim(torch.tensor([[1.0, 0], [1.0, 0]]), torch.tensor([5, 5]))
    assert loss.item() == pytest.approx(0.4076, abs=1e-4)
    oim.remember()
    assert (oim.table.entries.tolist(), oim.queue.entries.tolist()) == ([[0, 1]], [[-1, 0]])


def remember_together(rank, folder):
    dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    oim = OIMLoss(1, 3, OIMSettings(queue=3))
    rows, identities = [([0, 2], [0, UNLABELLED]), ([1, 0, 1], [0, UNLABELLED, UNUSABLE])][rank]
    oim(torch.eye(3)[rows], torch.tensor(identities))
    oim.remember()
    torch.save(oim.state_dict(), folder / f"{rank}.pt")
    dist.destroy_process_group()


def test_two_processes_remember_both_their_batches(tmp_path):
    torch.multiprocessing.start_processes(remember_together, (tmp_path,), 2)
    for rank in range(2):
        state = torch.load(tmp_path / f"{rank}.pt")
        assert state["table.entries"][0].tolist() == pytest.approx([0.7071, 0.7071, 0], abs=1e-4)
        assert state["queue.entries"].tolist() == [[0, 0, 1], [1, 0, 0], [0, 0, 0]]
