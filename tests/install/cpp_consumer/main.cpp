/* A user's C++ program, built outside the checkout by a project that has no C in it. */
#include <vector>

#include <upsweep.h>

int main()
{
    std::vector<int> items = {5, 1, 9, 7};
    usw_sort_args sort = {items.data(), items.data(), 4, USW_I32};
    if (usw_sort(usw_cpu(0), sort) != USW_OK ||
        usw_inclusive_sum(usw_cpu(0), items.data(), items.data(), 4) != USW_OK)
        return 1;
    return items != std::vector<int>{1, 6, 13, 22};
}
