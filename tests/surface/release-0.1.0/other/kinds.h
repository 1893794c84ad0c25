#error the include folder comes first
