import unittest

from shop.cart import Cart


class CartTest(unittest.TestCase):
    def test_adding_twice_raises_the_quantity(self) -> None:
        cart = Cart()
        cart.add("tea", "3.50")
        cart.add("tea", "3.50", quantity=2)
        self.assertEqual(cart.count(), 3)

    def test_removing_drops_the_whole_line(self) -> None:
        cart = Cart()
        cart.add("tea", "3.50", quantity=2)
        cart.remove("tea")
        self.assertEqual(cart.count(), 0)

    def test_a_quantity_is_positive(self) -> None:
        with self.assertRaises(ValueError):
            Cart().add("tea", "3.50", quantity=0)
